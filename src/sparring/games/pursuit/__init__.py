"""Pursuit and evasion in a square."""

from sparring.games import Family
from sparring.games.pursuit.game import Pursuit
from sparring.games.pursuit.options import Options

FAMILY = Family(
    summary="Three pursuers corner a faster evader in a walled square.",
    names=("pursuit",),
    options=Options,
    make=lambda _, options: Pursuit(options),
)
