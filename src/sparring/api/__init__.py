"""The public functions."""

from sparring.runs import compile_cache, heap

heap.keep()
compile_cache.enable()
