"""Micro-battles with SMAC's interface, on a simulator of our own."""

from sparring.games import Family
from sparring.games.battle import maps
from sparring.games.battle.game import make
from sparring.games.battle.options import Options

FAMILY = Family(
    summary="A squad fights a scripted enemy, with SMAC's maps, actions and observations.",
    names=("battle", *(f"battle/{name}" for name in maps.names())),
    options=Options,
    make=make,
)
