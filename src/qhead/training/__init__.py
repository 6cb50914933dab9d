"""One training loop for every head."""
