"""Users' own PennyLane functions, traced into circuits that are plain data."""
