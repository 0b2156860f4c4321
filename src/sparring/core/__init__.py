"""Specs, data types, protocols and errors. Nothing here imports JAX."""
