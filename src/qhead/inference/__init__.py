"""Using a model away from its study."""
