"""Training on an environment that costs 2 ms of CPU a step, in one process and in workers.

python benchmarks/workers.py [STEPS]
"""

import sys
import tempfile
import time

from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.wrappers import TimeLimit


class Costly(CartPoleEnv):
    def step(self, action):
        until = time.thread_time() + 0.002
        while time.thread_time() < until:
            pass
        return super().step(action)


def make():
    return TimeLimit(Costly(), 100)


if __name__ == "__main__":
    import sparring

    steps, seconds = float(sys.argv[1]) if sys.argv[1:] else 50_000, {}
    with tempfile.TemporaryDirectory() as folder:
        # The first run only compiles.
        for number, (workers, budget) in enumerate([("auto", 1), (0, steps), ("auto", steps)]):
            settings = {"run.workers": workers, "eval.episodes": 16}
            game, out = f"{__file__}:make", f"{folder}/{number}"
            seconds[workers] = sparring.train(game, steps=budget, out=out, set=settings).seconds
    print(f"one process {seconds[0]:.1f} s, workers {seconds['auto']:.1f} s")
    print(f"{seconds[0] / seconds['auto']:.2f} times as fast")
