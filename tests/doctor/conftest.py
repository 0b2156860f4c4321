import runpy
from pathlib import Path

import pytest

from sparring.analysis.doctor import sample
from sparring.api import training

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "diagnoses.py"))


def pytest_generate_tests(metafunc):
    if "quick_case" in metafunc.fixturenames:
        quick = [name for name, case in BENCHMARK["CASES"].items() if case.quick]
        metafunc.parametrize("quick_case", quick)


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    """Counted in steps alone, so that a busy machine finds the same."""
    monkeypatch.setattr(sample, "STEPS", 96)
    monkeypatch.setattr(sample, "SECONDS", 600)
    monkeypatch.setattr(training, "draw_curves", lambda folder: None)


@pytest.fixture
def cases():
    return BENCHMARK["CASES"]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Gives the run of a case, which is trained once and must be left as it is."""
    runs = {}

    def run_of(name):
        if name not in runs:
            runs[name] = BENCHMARK["CASES"][name].train(tmp_path_factory.mktemp("case") / "run")
        return runs[name]

    return run_of
