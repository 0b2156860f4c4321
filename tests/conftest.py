import gc
import os
from importlib.metadata import version
from pathlib import Path

import hypothesis
import pytest

# One cache for all workers and subprocesses, apart from the user's own.
os.environ.setdefault(
    "JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "jax")
)
# Tiny tests spend their time compiling, and these flags make that three times quicker. Tests that
# go through `kit.runs.as_users_do` leave them out. XLA aborts on a flag that it does not know.
if version("jaxlib").startswith("0.10."):
    os.environ["XLA_FLAGS"] = (
        "--xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=0"
    )
gc.set_threshold(100_000)  # Tracing makes many objects, and few cycles.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test works in a folder of its own, and spends no time on curves.png."""
    monkeypatch.setattr("sparring.api.training.draw_curves", lambda folder: None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="module")
def room():
    """Early, so that it does not happen within a test that counts compiled programs."""
    from sparring.runs import compile_cache

    compile_cache.make_room(compile_cache.MAX_MAPPINGS // 2)
