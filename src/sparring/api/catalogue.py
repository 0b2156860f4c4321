"""`list`."""

from dataclasses import asdict
from typing import Any

from sparring import games
from sparring.learners import ALGORITHMS
from sparring.runs import presets, pretrained

OUTSIDE = {
    "gym:ID": "A Gymnasium environment, such as gym:CartPole-v1.",
    "pettingzoo:MODULE": "A PettingZoo one, such as pettingzoo:mpe2.simple_spread_v4.",
    "smac:MAP": "SMAC on StarCraft II, such as smac:3m or smacv2:protoss_5_vs_5.",
    "gymnax:ID": "A gymnax environment, such as gymnax:Breakout-MinAtar.",
    "jaxmarl:ID": "A JaxMARL environment, such as jaxmarl:smax/3m or jaxmarl:MPE_simple_spread_v3.",
    "FILE.py:FUNCTION": "A function of yours that returns any of these, or a compiled game.",
}


def catalogue() -> dict[str, Any]:
    """The games with their scripts, the outside kinds, the algorithms, and pretrained policies."""
    listed = []
    for family in games.families():
        game = family.make(family.names[0], family.options())
        sides = {side.name: list(game.scripts(side.groups[0].name)) for side in game.spec.sides}
        algo = presets.default_algo(family.names[0])
        listed.append(
            {"names": family.names, "summary": family.summary, "scripts": sides, "algo": algo}
        )
    algorithms = {name: algorithm.summary for name, algorithm in ALGORITHMS.items()}
    policies = [asdict(entry) for entry in pretrained.entries().values()]
    return {"games": listed, "outside": OUTSIDE, "algorithms": algorithms, "pretrained": policies}
