"""Tiny cooperative games whose best values are known exactly."""

from sparring.games import Family
from sparring.games.matrix.game import NAMES, Matrix, Options, make

__all__ = ["FAMILY", "Matrix"]

FAMILY = Family(
    summary="Cooperative payoff tables that tell the value mixers apart, or a table of your own.",
    names=NAMES,
    options=Options,
    make=make,
)
