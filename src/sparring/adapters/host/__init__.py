"""Environments that run in Python. Nothing here imports JAX."""
