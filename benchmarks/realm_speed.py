"""Steps a second of realm alone, under random play, in each observation mode.

python benchmarks/realm_speed.py [game.KEY=VALUE]...
"""

import sys
import time

import jax
import numpy as np

from sparring.core.data import Reads
from sparring.engine.compiled import CompiledCollector
from sparring.nets.acting import RandomPlay
from sparring.runs import tables
from sparring.runs.arena import open_arena

COPIES, ROLLOUT, SECONDS = 256, 32, 1.5


def measure(options: dict) -> float:
    arena = open_arena("realm", options, {})
    (group,) = arena.game.spec.groups
    policies = {group.name: RandomPlay(group.action)}
    reads = Reads(frozenset(policies))
    collector = CompiledCollector(arena.game, arena.weights, reads, COPIES, ROLLOUT)
    collector.restart(policies, np.arange(COPIES, dtype=np.int32))

    def play(number: int) -> None:
        draw = np.array([0, number], np.int32)
        jax.block_until_ready(collector.collect(policies, draw, lambda: None))

    play(0)
    play(1)
    chunks, began = 0, time.process_time()
    while time.process_time() - began < SECONDS:
        chunks += 1
        play(1 + chunks)
    return chunks * COPIES * ROLLOUT / (time.process_time() - began)


if __name__ == "__main__":
    options = tables.section(tables.nest(sys.argv[1:]), "game")
    for mode in ("compact", "view", "kaiwu"):
        rate = measure(options | {"observation": mode})
        print(f"{mode}: {rate:,.0f} steps for each second of CPU time")
