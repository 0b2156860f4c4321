"""The public functions."""

from sparring.runs import compile_cache

compile_cache.enable()
