"""The wargame's steps a second of CPU time, with observations, as a collector runs it.

python benchmarks/wargame_speed.py
"""

import time

import jax
import numpy as np

from sparring.core.data import Reads
from sparring.engine.compiled import CompiledCollector
from sparring.nets.acting import RandomPlay
from sparring.runs.arena import open_arena

COPIES, ROLLOUT, ROUNDS = 256, 32, 20


def speed(collector: CompiledCollector, policies: dict) -> float:
    collector.restart(policies, np.arange(COPIES, dtype=np.int32))
    steps, start = 0, 0.0
    for at in range(-2, ROUNDS):
        if at == 0:
            steps, start = 0, time.process_time()
        chunk = collector.collect(policies, np.array([0, at + 2], np.int32), lambda: None)
        steps += int((np.asarray(jax.block_until_ready(chunk).rows.end)[:-1] == 0).sum())
    return steps / (time.process_time() - start)


if __name__ == "__main__":
    arena = open_arena("wargame", {}, {})
    game, random = arena.game, RandomPlay(arena.game.spec.groups[0].action)
    cases = {
        "random against random, both observed": (random, {"red", "blue"}),
        "random against tactician, red observed": (game.scripts("blue")["tactician"], {"red"}),
    }
    for name, (blue, observed) in cases.items():
        reads = Reads(frozenset(observed), state=True)
        collector = CompiledCollector(game, arena.weights, reads, COPIES, ROLLOUT)
        print(f"{name}: {speed(collector, {'red': random, 'blue': blue}):,.0f} steps/s")
