"""How much a user's table may hold. Prediction streams, so it limits only text length."""

MAX_FILE_BYTES = 2**30
MAX_ROWS = 1_000_000
MAX_CHARACTERS = 100_000
MAX_CLASSES = 1000
MIN_ROWS = 10
MIN_CLASS_ROWS = 3  # one for each split
