"""Masum et al.: text classification with a dressed circuit on BERT."""
