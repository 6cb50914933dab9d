"""Circuits as plain values, and the backends that run them."""
