import os
import threading
import time

import numpy as np
import pytest
from kit import runs

import sparring
from sparring.core.errors import Interrupted
from sparring.engine.lanes import in_lanes

SMALL = {"run.copies": 4, "net.hidden": [8], "algo.rollout": 8, "algo.epochs": 1}
SMALL |= {"eval.episodes": 4, "eval.periodic_episodes": 4, "game.max_steps": 20}


def test_waves_at_once_give_the_episodes_of_waves_in_turn(monkeypatch):
    def play(cores):
        monkeypatch.setattr("sparring.engine.evaluation.cores", lambda: [None] * cores)
        return sparring.evaluate("random", game="pursuit", episodes=800, set=["game.max_steps=40"])

    alone, together = play(1), play(3)
    assert alone.episodes == 800 and len(set(alone.played.returns)) > 700
    for ours, theirs in zip(alone.played, together.played, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("lanes", [1, 3])
def test_lanes_end_at_the_first_job_that_is_too_late(lanes):
    assert in_lanes(lambda item, _: None if item == 2 else item, range(9), lanes, bool) == [0, 1]


def test_a_fault_in_one_lane_stops_the_others():
    begun = threading.Event()

    def job(item, pulse):
        while item:
            begun.set()
            pulse()
            time.sleep(0.001)
        begun.wait()
        raise sparring.SparringError("the first lane")

    with pytest.raises(sparring.SparringError, match="the first lane"):
        in_lanes(job, range(5), 2, bool)


def test_periodic_evaluations_are_spaced_by_what_they_cost():
    run = sparring.train("pursuit", steps=2000, set=SMALL)
    steps = [line["steps"] for line in runs.metrics(run) if "eval/score" in line]
    # Four copies of 20 steps cost 8 * 80 steps, which is over a fifth. A round has up to 32.
    assert 400 <= steps[0] < 432 and 640 <= steps[1] - steps[0] < 672
    assert len(steps) == 4 and steps[-1] == run.steps


def test_a_run_that_is_stopped_before_its_first_evaluation_has_a_policy():
    with pytest.raises(Interrupted):
        sparring.train("pursuit", steps=2000, set=SMALL, out="run", watcher=runs.stop_after(1))
    assert not runs.metrics("run", "eval/score")
    assert runs.weights("run", "policy.safetensors") == runs.weights("run")


def test_the_opponent_of_evaluations_is_found_from_any_folder(tmp_path):
    (tmp_path / "still.py").write_text("def play(obs, mask):\n    return [0.0, 0.0]\n")
    settings = SMALL | {"eval.against": "script:still.py:play"}
    run = sparring.train("pursuit", steps=64, set=settings, out=tmp_path / "run")
    os.chdir(run.path)
    assert run.evaluate().to_dict() == run.test.to_dict()
    assert sparring.resume(run, steps=128).steps >= 128
