"""Nausheen, Ahmed and Riaz: paraphrase detection with a 10-qubit circuit."""
