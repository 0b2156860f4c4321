import functools
import time
from pathlib import Path

import numpy as np
import pytest
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.core.seeds import Purpose, episode_seeds, next_seeds
from sparring.engine.position import Budget, Position
from sparring.engine.stopwatch import Stopwatch

PPO = LEARNERS["ppo"]


def test_a_new_budget_stretches_what_is_left_of_the_schedule():
    position = Position(Budget(100, timed=False))
    position.advance(40, 0, seconds=10)
    position.rebudget(Budget(30, timed=True))
    assert position.progress == 0.4
    position.advance(2**31, 0, seconds=20)
    assert (position.progress, position.steps) == (pytest.approx(0.7), 2**31 + 40)


def test_extending_a_run_never_rewinds_its_schedule():
    run = sparring.resume(PPO.train(envs.Echo), steps=600)
    assert 600 <= run.steps < 664
    rates = runs.metrics(run, "algo/learning_rate")
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] == pytest.approx(5e-4)
    with pytest.raises(sparring.SparringError, match=r"already has 6\d\d steps"):
        sparring.resume(run, steps=500)


def test_a_budget_in_minutes_runs_by_the_clock(monkeypatch):
    now = [0.0]

    class Slow(envs.Probe):
        def pay(self, action):
            now[0] += 0.02
            return 1.0

    monkeypatch.setattr(Stopwatch, "seconds", lambda self: now[0])
    run = sparring.train(Slow, minutes=1, set=PPO.table())
    assert 55 < run.seconds <= 61
    assert runs.metrics(run, "progress")[-1] > 0.9
    assert 115 < sparring.resume(run, minutes=1).seconds <= 121


def test_sleep_is_not_counted(monkeypatch):
    wall, cpu = [100.0], [5.0]
    monkeypatch.setattr(time, "monotonic", lambda: wall[0])
    monkeypatch.setattr(time, "process_time", lambda: cpu[0])
    clock = Stopwatch(1.0)
    clock.close()
    for waited, worked, expected in ((2, 0, 3), (3600, 0, 3), (10, 9, 12)):
        wall[0] += waited
        cpu[0] += worked
        assert clock.seconds() == expected


def test_a_run_stops_at_its_score():
    run = sparring.train(envs.Echo, steps=1e9, stop_at=1, set=PPO.table(eval__episodes=40))
    assert (run.score, run.steps < 2000) == (1, True)


def test_the_best_policy_outlives_a_collapse():
    class Fickle(envs.Echo):
        """In training, it starts to pay for the wrong answer."""

        def __init__(self, fickle=True):
            super().__init__()
            self.fickle = fickle

        def pay(self, action):
            return super().pay(1 - action if self.fickle and self.total > 100 else action)

    run = PPO.train(Fickle, 4000, eval__game__fickle=False, eval__episodes=20, algo__entropy=0.3)
    assert run.score == 1
    assert sparring.evaluate(f"{run.path}@{run.steps}", game=Fickle).score == 0


def test_training_seeds_wrap_within_their_range():
    assert next_seeds(np.int32([2**31 - 1, 2**30])).tolist() == [2**30 + 1, 2**30 + 2]
    for purpose in Purpose:
        first, length = purpose.value
        seeds = episode_seeds(purpose, 2**31 - 1, np.array([0, 2**29, 2**31]))
        assert all(first <= seed < first + length for seed in seeds.tolist())


def test_divergence_is_reported_and_not_saved():
    with pytest.raises(sparring.SparringError, match="diverged"):
        PPO.train(functools.partial(envs.Probe, 3), out="run", reward__env=3e38)
    assert not list(Path("run/checkpoints").iterdir())
