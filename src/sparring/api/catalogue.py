"""`list`."""

from typing import Any

from sparring import games
from sparring.learners import ALGORITHMS
from sparring.runs import presets

OUTSIDE = {
    "gym:ID": "A Gymnasium environment, such as gym:CartPole-v1.",
    "pettingzoo:MODULE": "A PettingZoo parallel one, such as pettingzoo:mpe2.simple_spread_v4.",
    "FILE.py:FUNCTION": "A function of yours that returns either kind, or a compiled game.",
}


def catalogue() -> dict[str, Any]:
    """The built-in games with their sides and scripts, the outside kinds, and the algorithms."""
    listed = []
    for family in games.families():
        game = family.make(family.names[0], family.options())
        sides = {side.name: list(game.scripts(side.groups[0].name)) for side in game.spec.sides}
        algo = presets.default_algo(family.names[0])
        listed.append(
            {"names": family.names, "summary": family.summary, "scripts": sides, "algo": algo}
        )
    algorithms = {name: algorithm.summary for name, algorithm in ALGORITHMS.items()}
    return {"games": listed, "outside": OUTSIDE, "algorithms": algorithms}
