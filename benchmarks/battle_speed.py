"""Times the battle simulator beside JaxMARL's SMAX.

    python benchmarks/battle_speed.py PEER_PYTHON [MAP ...]

PEER_PYTHON is an interpreter that has `jaxmarl` installed. Both simulators play random legal
actions against their scripted enemy, restart finished episodes, and write out every observation,
mask and global state. Each runs in a process of its own, and compiling is not counted.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp

MAPS = ("3m", "5m_vs_6m", "3s5z", "27m_vs_30m")
STEPS = 16


def ours(name: str) -> tuple[Callable, Callable]:
    """`start(key)` and `step(state, actions, key)` of one copy; both give (state, mask, shown)."""
    from sparring.core.data import Reads
    from sparring.games import play
    from sparring.games.battle import FAMILY

    game = FAMILY.make(f"battle/{name}", FAMILY.options())
    reads = Reads(frozenset({"allies"}), state=True)

    def show(episode, outcome):
        row = play.describe(game, episode, outcome, reads)
        return episode, row.views["allies"].mask, row

    def start(key):
        return show(play.begin(game, jax.random.randint(key, (), 0, 2**30)), None)

    def step(episode, actions, key):
        after, outcome = play.advance(game, episode, {"allies": actions})
        fresh = play.begin(game, episode.seed + 1)
        after = jax.tree.map(lambda new, old: jnp.where(outcome.end > 0, new, old), fresh, after)
        return show(after, outcome)

    return start, step


def smax(name: str) -> tuple[Callable, Callable]:
    from jaxmarl import make
    from jaxmarl.environments.smax import map_name_to_scenario

    env = make("HeuristicEnemySMAX", scenario=map_name_to_scenario(name))

    def show(state, *shown):
        masks = env.get_avail_actions(state)
        return state, jnp.stack([masks[agent] for agent in env.agents]) > 0, shown

    def start(key):
        obs, state = env.reset(key)
        return show(state, obs)

    def step(state, actions, key):
        obs, state, reward, done, _ = env.step(
            key, state, dict(zip(env.agents, actions, strict=True))
        )
        return show(state, obs, reward, done)

    return start, step


def steps_a_second(start: Callable, step: Callable, copies: int, seconds: float) -> float:
    def play(carry, key):
        state, mask = carry
        choose, chance = jax.random.split(key)
        counts = jnp.cumsum(mask, -1)
        draw = jax.random.uniform(choose, mask.shape[:-1]) * counts[..., -1]
        actions = (counts <= draw[..., None]).sum(-1)
        state, mask, shown = jax.vmap(step)(state, actions, jax.random.split(chance, copies))
        return (state, mask), (mask, shown)

    @jax.jit
    def chunk(carry, index):
        return jax.lax.scan(play, carry, jax.random.split(jax.random.key(index), STEPS))

    carry = jax.jit(jax.vmap(start))(jax.random.split(jax.random.key(0), copies))[:2]
    for _ in range(2):
        carry, _ = jax.block_until_ready(chunk(carry, 0))
    chunks, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        chunks += 1
        carry, _ = jax.block_until_ready(chunk(carry, chunks))
    return chunks * STEPS * copies / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", metavar="PEER_PYTHON")
    parser.add_argument("maps", nargs="*", metavar="MAP", default=MAPS)
    parser.add_argument("--copies", type=int, default=128)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--only", choices=("ours", "smax"), help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        simulator = {"ours": ours, "smax": smax}[args.only]
        print(steps_a_second(*simulator(args.maps[0]), args.copies, args.seconds))
        return

    def measure(python: str, simulator: str, name: str) -> float:
        sizes = [f"--copies={args.copies}", f"--seconds={args.seconds}"]
        command = [python, __file__, args.peer, name, f"--only={simulator}", *sizes]
        return float(subprocess.check_output(command, text=True).split()[-1])

    print("| Map | battle, steps/s | SMAX, steps/s | Ratio |\n|---|---|---|---|")
    for name in args.maps:
        own, peer = measure(sys.executable, "ours", name), measure(args.peer, "smax", name)
        print(f"| {name} | {own:,.0f} | {peer:,.0f} | {own / peer:.1f} |", flush=True)


if __name__ == "__main__":
    main()
