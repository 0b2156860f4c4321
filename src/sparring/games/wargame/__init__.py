"""A hex wargame after the three-piece scenario of the Miaosuan platform."""

from sparring.games import Family
from sparring.games.wargame.game import make
from sparring.games.wargame.options import Options

FAMILY = Family(
    summary="A tank, a carrier and infantry a side fight for two towns on a hex board, in fog.",
    names=("wargame",),
    options=Options,
    make=lambda _, options: make(options),
)
