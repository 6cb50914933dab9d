"""A study's parameters, its scaffolding and its parallel runner."""
