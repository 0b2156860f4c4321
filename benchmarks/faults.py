"""The checks of docs/reliability.md that are too slow for the test suite, or need a clock.

python benchmarks/faults.py [timed] [matrix]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

ROOT = Path(__file__).parents[1]
PEAK = """
import resource, sys, sparring
stop = sys.argv[2] + ":stop"
sparring.train("gym:CartPole-v1", steps=float(sys.argv[1]), set={"run.callback": stop})
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


class Toy(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, seconds=0.0, pixels=False):
        self.seconds, shape = seconds, (40, 40, 1) if pixels else (8,)
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)

    def reset(self, *, seed=None, options=None):
        self.left = 3
        return self.observation_space.low, {}

    def step(self, action):
        time.sleep(self.seconds)
        self.left -= 1
        return self.observation_space.low, 1.0, not self.left, False, {}


def stop(report):
    return report.steps >= 10_000


def trainer(game, **settings):
    from sparring.runs import assembly, config, tables

    table = tables.nest({key.replace("__", "."): value for key, value in settings.items()})
    return assembly.build_trainer(config.resolve(game, table), None)


def round_seconds(game, **settings):
    one, stamps = trainer(game, **settings), []
    for number in range(12):
        one.round(number, 0.5, lambda: None)
        stamps.append(time.process_time())
    return np.median(np.diff(stamps))


def replay_size():
    """A round with a replay of a million steps, against one with a thousand."""
    options = dict(algo__name="qmix", run__copies=16, algo__warmup=0)
    small, large = (round_seconds("battle/3m", algo__buffer=n, **options) for n in (1e3, 1e6))
    return large / small, 2


def rollout_length():
    """A round of twice the length."""
    short, long = (round_seconds("pursuit", algo__rollout=n, run__copies=32) for n in (64, 128))
    return long / short, 2.4


def looped_updates():
    """Sixteen gradient steps in one call, against sixteen calls: the worst of MLP, GRU and CNN."""
    ratios = []
    for net in ({}, {"net__memory": "gru"}, {"game__pixels": True}):
        options = dict(algo__rollout=8, run__copies=16, algo__minibatch=128, run__workers=0, **net)
        one, many = (round_seconds(f"{__file__}:Toy", algo__epochs=n, **options) for n in (1, 16))
        ratios.append(many / (16 * one))
    return max(ratios), 1


def budget_memory():
    """Peak memory after 10,000 steps of a budget of 1e10, against one of 1e4."""
    command = [sys.executable, "-c", PEAK]
    peaks = [
        int(subprocess.check_output([*command, steps, __file__]))
        for steps in ("1e4", "1e4", "1e10")
    ]
    return peaks[2] / peaks[1], 1.1  # The first only fills the compile cache.


def slow_steps():
    """A round of a game that takes a second a step, against the time of those steps."""
    one = trainer(f"{__file__}:Toy", game__seconds=1, run__copies=2, algo__rollout=4)
    one.round(0, 0.0, lambda: None)
    start = time.perf_counter()
    steps = one.round(1, 0.0, lambda: None).steps
    seconds = time.perf_counter() - start
    one.collector.close()
    return seconds / steps, 1.1


def timed() -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in (replay_size, rollout_length, looped_updates, budget_memory, slow_steps):
            ratio, limit = check()
            passed &= ratio <= limit
            print(f"{check.__name__}: {ratio:.2f}, at most {limit}. {check.__doc__}")
        os.chdir(ROOT)
    return passed


def matrix() -> bool:
    """Every probe on every learner. Then, where the system allows, exactness on one core."""
    pytest = [sys.executable, "-m", "pytest", "-q", str(ROOT / "tests" / "probes")]
    failed = subprocess.call([*pytest, "-n", "auto"], env=os.environ | {"SPARRING_PROBE_ALL": "1"})
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        failed |= subprocess.call([*pytest, "-k", "unbroken or seed_alone"])
    return not failed


if __name__ == "__main__":
    parts = [part for part in (timed, matrix) if part.__name__ in sys.argv or len(sys.argv) == 1]
    results = [part() for part in parts]
    sys.exit(not all(results))
