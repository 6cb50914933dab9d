"""The `qhead` command."""
