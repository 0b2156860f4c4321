import pytest
from kit import runs

SHOW = """import os, jax, sparring.api
print(os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"), jax.config.jax_default_matmul_precision)"""
OWN = {"XLA_PYTHON_CLIENT_PREALLOCATE": "true", "JAX_DEFAULT_MATMUL_PRECISION": "bfloat16"}


@pytest.mark.parametrize(("own", "shown"), [({}, "false highest"), (OWN, "true bfloat16")])
def test_a_gpus_plugin_gets_safe_defaults_unless_the_user_chose(tmp_path, monkeypatch, own, shown):
    for name in OWN:
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "jax_plugins").mkdir()
    assert runs.python("-c", SHOW, **own).strip() == shown
