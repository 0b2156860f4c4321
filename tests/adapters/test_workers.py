"""Worker processes: the same rows, named failures, and nothing left behind."""

import contextlib
import importlib
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from kit import outside, runs
from kit.learners import LEARNERS

import sparring
from sparring import SparringError
from sparring.adapters.host import opening
from sparring.adapters.host.batch import SerialBatch
from sparring.adapters.host.wire import row_arrays
from sparring.adapters.host.workers import Hosting, WorkerBatch
from sparring.adapters.sources import name_of
from sparring.core.data import Reads
from sparring.runs.arena import open_arena

PPO = LEARNERS["ppo"]
SLOW = f"{outside.__file__}:Slow"


def batch(name, hosting, copies=2, **options):
    game = open_arena(name, options, {}, None, hosting).game
    reads = Reads(frozenset(group.name for group in game.spec.groups), state=True)
    return contextlib.closing(game.open(copies, reads))


def play(opened, steps=3):
    for step in range(steps):
        opened.step({"agent": np.zeros((2, 1), np.int32)}, np.int32([step, 9]))


def survivors(seconds=0):
    """The workers that ever made a `Slow` in this folder, and still run."""
    ids = [int(file.stem) for file in Path().glob("*.pid")]
    assert ids
    found = [psutil.Process(pid) for pid in ids if psutil.pid_exists(pid)]
    alive = psutil.wait_procs(found, seconds)[1]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_workers_give_the_rows_of_one_process():
    game, rng = "pettingzoo:mpe2.simple_speaker_listener_v4", np.random.default_rng(0)
    with (
        batch(game, Hosting(0), 3, max_cycles=3) as here,
        batch(game, Hosting(2), 3, max_cycles=3) as there,
    ):
        for step in range(9):
            actions = {name: rng.integers(3, size=(3, 1)) for name in ("speaker", "listener")}
            rows = [one.step(actions, np.int32([step, -1, 99 + step])) for one in (here, there)]
            assert all(map(np.array_equal, *map(row_arrays, rows)))
            if step == 5:
                here.interrupt(), there.interrupt()


def test_the_number_of_workers_does_not_change_the_weights():
    alone, spread = (PPO.train(SLOW, run__workers=count) for count in (0, 2))
    assert runs.weights(alone) == runs.weights(spread)
    assert not survivors()


def test_only_a_slow_environment_gets_workers(monkeypatch, caplog):
    monkeypatch.setattr(opening, "cores", lambda: [0, 1])
    monkeypatch.setattr(opening, "WORTH_WORKERS", 0.1)
    for options, kind in [
        ({}, SerialBatch),
        ({"seconds": 0.2}, WorkerBatch),
        ({"seconds": 0.2, "fault": "raise", "place": "init"}, SerialBatch),
    ]:
        with batch(SLOW, Hosting(), **options) as opened:
            assert isinstance(opened, kind)
            play(opened, 2)
    assert "stay in this process" in caplog.text


def test_a_game_that_the_program_has_changed_does_not_go_to_workers(monkeypatch):
    Path("tunable.py").write_text(
        "from kit.envs import Probe\nLENGTH = 3\n"
        "class Mine(Probe):\n    prize = 1\n    def pay(self, action): return self.prize\n"
        "def make(): return Mine(LENGTH)"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    module = importlib.import_module("tunable")
    game = open_arena(name_of(module.make), {}, {}, module.make, Hosting(1)).game
    game.open(2, Reads()).close()
    for owner, name in [(module, "LENGTH"), (module.Mine, "prize")]:
        with monkeypatch.context() as patch, pytest.raises(SparringError, match="another game"):
            patch.setattr(owner, name, 9)
            game.open(2, Reads())


@pytest.mark.parametrize("place", ["init", "reset", "step"])
@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", r"ZeroDivisionError.*outside\.py"), ("exit", "with code 7")]
)
def test_a_worker_that_dies_is_reported_with_its_cause(fault, cause, place):
    with (
        pytest.raises(SparringError, match=f"Worker 0 of outside.py:Slow .*{cause}"),
        batch(SLOW, Hosting(1), fault=fault, place=place) as opened,
    ):
        play(opened)
    assert not survivors()


def test_a_worker_that_hangs_is_stopped_and_shows_where(capfd):
    with (
        pytest.raises(SparringError, match=r"no answer in 1 s.*run\.worker_seconds"),
        batch(SLOW, Hosting(1, patience=1), fault="hang") as opened,
    ):
        play(opened)
    assert not survivors()
    assert sys.platform == "win32" or "in strike" in capfd.readouterr().err


def test_a_lambda_cannot_go_to_workers_and_says_so():
    with pytest.raises(SparringError, match="top of a file"):
        PPO.train(lambda: outside.Slow(), run__workers=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_script_without_a_guard_stops_on_a_signal_and_leaves_no_worker(number):
    Path("script.py").write_text(
        f"""import sys; sys.path += {sys.path!r}
import sparring
sparring.train({SLOW!r}, steps=1e9, out="run", set={PPO.table(run__workers=1)!r})
"""
    )
    process = subprocess.Popen([sys.executable, "script.py"], stderr=subprocess.PIPE, text=True)
    metrics = Path("run/metrics.jsonl")
    while process.poll() is None and not (metrics.exists() and metrics.stat().st_size):
        time.sleep(0.1)
    process.send_signal(number)
    told = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert not survivors(10)
    assert "fork" not in told
    if number == signal.SIGINT:
        assert told.count("Traceback") == 1
        assert sparring.load("run/last.safetensors").predict([1, 0]) in (0, 1)
