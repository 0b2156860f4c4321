"""A policy as an ONNX graph: its interface, its translation from JAX, and the check of both."""
