"""The public functions."""

from sparring.runs import compile_cache, gpu, heap

gpu.prepare()
heap.keep()
compile_cache.enable()
