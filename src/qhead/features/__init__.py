"""From rows to the numbers that a model reads."""
