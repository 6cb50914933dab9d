"""Scores, entanglement, statistics and the ledger of claims."""
