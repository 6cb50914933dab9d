"""Users' own PennyLane and Qiskit circuits, turned into circuits that are plain data."""
