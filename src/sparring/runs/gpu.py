"""Makes JAX's defaults safe on a GPU. Without a GPU's plugin, nothing changes."""

import importlib.util
import os

import jax


def prepare() -> None:
    """What the user has set stays as it is."""
    if importlib.util.find_spec("jax_plugins") is None:
        return
    # Or the first process takes three quarters of the memory, and a study's workers find none.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Or products keep three digits, and a policy acts otherwise on a CPU or when exported.
    if jax.config.values["jax_default_matmul_precision"] is None:
        jax.config.update("jax_default_matmul_precision", "highest")
