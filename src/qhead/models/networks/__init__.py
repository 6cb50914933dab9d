"""The kinds of model that are trained by gradient. Only building one imports torch."""
