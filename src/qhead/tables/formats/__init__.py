"""Users' files, whatever their format, as named columns of text."""
