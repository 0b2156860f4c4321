"""Measures the battle scripts' win rates, and writes their table into docs/battle.md.

    python benchmarks/battle_scripts.py [--episodes N] [MAP ...]

With maps named, only their rows are replaced.
"""

import argparse
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from sparring.core.data import View
from sparring.core.protocols import Policy
from sparring.core.seeds import Purpose, episode_seeds
from sparring.games import play
from sparring.games.battle import FAMILY, maps
from sparring.games.battle.game import Battle
from sparring.games.battle.scripts import Heuristic

PAGE = Path(__file__).parents[1] / "docs" / "battle.md"
HEADER = "| Map | SMAC's heuristic | `heuristic` | the same, unmasked | `kite` |"

# Win rates in percent from the SMAC paper (Samvelyan et al., 2019), as others quote them.
PUBLISHED = {
    "2s3z": 90,
    "3s5z": 42,
    "1c3s5z": 81,
    "10m_vs_11m": 12,
    "bane_vs_bane": 43,
    "5m_vs_6m": 0,
    "27m_vs_30m": 0,
    "MMM2": 0,
    "3s5z_vs_3s6z": 0,
    "3s_vs_5z": 0,
    "2s_vs_1sc": 0,
    "6h_vs_8z": 0,
    "corridor": 0,
    "2c_vs_64zg": 0,
}


def win_rates(game: Battle, policies: list[Policy], episodes: int) -> np.ndarray:
    """Each policy's share of wins. They play side by side, so that the game compiles once."""
    seeds = episode_seeds(Purpose.TESTING, 0, np.arange(episodes))

    @jax.jit
    def step(episode: play.Episode, memories: list, end: jax.Array) -> tuple:
        actions, kept = [], []
        for index, (policy, memory) in enumerate(zip(policies, memories, strict=True)):
            part = slice(index * episodes, (index + 1) * episodes)
            world = jax.tree.map(lambda leaf, part=part: leaf[part], episode.world)
            action, memory, _ = policy(memory, View(world, None, None, None), None)
            actions.append(action)
            kept.append(memory)
        joint = {"allies": jnp.concatenate(actions)}
        episode, outcome = jax.vmap(play.advance, (None, 0, 0))(game, episode, joint)
        return episode, kept, jnp.where(end == 0, outcome.end, end)

    episode = jax.jit(jax.vmap(play.begin, (None, 0)))(game, np.tile(seeds, len(policies)))
    memories = [policy.memory(episodes) for policy in policies]
    end = np.zeros(len(policies) * episodes, np.int32)
    while not np.asarray(end).all():
        episode, memories, end = step(episode, memories, end)
    return (np.asarray(end) == game.spec.end_code("win")).reshape(len(policies), -1).mean(1)


def row(name: str, episodes: int) -> str:
    game = FAMILY.make(f"battle/{name}", FAMILY.options())
    scripts = game.scripts("allies")
    policies = [scripts["heuristic"], Heuristic(game.arena, legal=False), scripts["kite"]]
    rates = " | ".join(f"{100 * rate:.0f}" for rate in win_rates(game, policies, episodes))
    return f"| {name} | {PUBLISHED.get(name, '')} | {rates} |"


def publish(rows: dict[str, str]) -> None:
    before, after = PAGE.read_text(encoding="utf-8").split(HEADER + "\n")
    table, rest = after.split("\n\n", 1)
    rule, *old = table.splitlines()
    rows = {re.split(r" *\| *", line)[1]: line for line in old} | rows
    lines = [HEADER, rule, *(rows[name] for name in maps.names() if name in rows)]
    PAGE.write_text(before + "\n".join(lines) + "\n\n" + rest, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", metavar="MAP")
    parser.add_argument("--episodes", type=int, default=1000)
    args = parser.parse_args()
    for name in args.maps or [name for name in maps.names() if not maps.load(name).smacv2]:
        line = row(name, args.episodes)
        print(line, flush=True)
        publish({name: line})


if __name__ == "__main__":
    main()
