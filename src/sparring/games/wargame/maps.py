"""From the `game.*` settings to a board."""

import functools

from sparring.games.wargame import generate
from sparring.games.wargame.board import Board, survey
from sparring.games.wargame.options import STEPS, Options


def load(options: Options) -> Board:
    return _generated(options.map_count, options.held_out, options.max_steps or STEPS)


@functools.lru_cache(4)
def _generated(count: int, held_out: bool, limit: int) -> Board:
    return survey(generate.terrain(count, held_out), generate.scenario(), limit)
