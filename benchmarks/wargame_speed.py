"""The wargame's steps a second of CPU time, with observations.

python benchmarks/wargame_speed.py [alone]

First the simulator alone, then inside the collector, which also stores and checks every row.
"""

import sys
import time

import jax
import numpy as np

from sparring.core.data import Reads
from sparring.core.rows import blank_row
from sparring.engine.compiled import CompiledCollector
from sparring.games import play
from sparring.maths.keys import derive
from sparring.nets.acting import RandomPlay, act
from sparring.runs import heap
from sparring.runs.arena import open_arena

COPIES, ROLLOUT, ROUNDS = 256, 32, 20


def alone(game, policies: dict) -> float:
    """Whole games, with both sides' observations and the state. Finished copies do not count."""
    reads = Reads(frozenset(policies), state=True)
    describe = jax.vmap(lambda game, *parts: play.describe(game, *parts, reads), (None, 0, 0))

    @jax.jit
    def advance(game, episodes, views):
        key, memory = derive(episodes.seed[0], 1, episodes.time[0]), dict.fromkeys(policies, ())
        actions = act(policies, memory, views, episodes.time == 0, key).actions
        episodes, outcome = jax.vmap(play.advance, (None, 0, 0))(game, episodes, actions)
        return episodes, describe(game, episodes, outcome)

    begin = jax.jit(jax.vmap(play.begin, (None, 0)))
    blank = blank_row(game.spec, reads, COPIES)
    for batch in range(5):
        if batch <= 1:
            steps, start = 0, time.process_time()
        episodes = begin(game, np.arange(COPIES, dtype=np.int32) + batch * COPIES)
        row, running = jax.device_put(blank), np.ones(COPIES, bool)
        while running.any():
            episodes, row = advance(game, episodes, row.views)
            steps += running.sum()
            running &= np.asarray(row.end) == 0
    return steps / (time.process_time() - start)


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
    heap.keep()
    arena = open_arena("wargame", {}, {})
    game, random = arena.game, RandomPlay(arena.game.spec.groups[0].action)
    print(f"alone: {alone(game, {'red': random, 'blue': random}):,.0f} steps/s")
    if "alone" in sys.argv:
        sys.exit()
    cases = {
        "random against random, both observed": (random, {"red", "blue"}),
        "random against tactician, red observed": (game.scripts("blue")["tactician"], {"red"}),
    }
    for name, (blue, observed) in cases.items():
        reads = Reads(frozenset(observed), state=True)
        collector = CompiledCollector(game, arena.weights, reads, COPIES, ROLLOUT)
        print(f"{name}: {speed(collector, {'red': random, 'blue': blue}):,.0f} steps/s")
