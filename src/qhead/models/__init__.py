"""The heads under comparison, and the format that they are saved in."""
