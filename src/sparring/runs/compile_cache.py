"""Keeps compiled programs between processes, since compiling is most of a short run."""

import warnings
from pathlib import Path

import jax
import platformdirs

MAX_BYTES = 2**30
MAX_MAPPINGS = 50_000
_MAPPINGS = Path("/proc/self/maps")


def enable() -> None:
    """`JAX_COMPILATION_CACHE_DIR` moves the cache, and `JAX_ENABLE_COMPILATION_CACHE=0` ends it."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        folder = platformdirs.user_cache_path("sparring") / f"jax-{jax.__version__}"
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_compilation_cache_max_size", MAX_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    # A cache that is damaged or cannot be written only costs a compilation.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def make_room(most: int = MAX_MAPPINGS) -> None:
    """Lets go of the programs in memory once the process has `most` mappings.

    A program takes hundreds, and XLA crashes at the 65,530 that Linux allows: after some 80 runs
    of different sizes. The cache on disk still has the programs.
    """
    if _MAPPINGS.exists() and _MAPPINGS.read_bytes().count(b"\n") > most:
        jax.clear_caches()
