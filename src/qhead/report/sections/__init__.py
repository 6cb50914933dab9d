"""Each section is a function that yields its blocks, or nothing where it does not apply."""
