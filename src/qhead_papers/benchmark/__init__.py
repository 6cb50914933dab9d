"""Bowles, Ahmed and Schuld: a benchmark of quantum classifiers on generated tables."""
