"""`qhead.compare`: a whole study in memory, by the functions that the stages call."""
