"""From the `game.*` settings, or the platform's tables, to a board."""

import functools
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError, blaming
from sparring.games.wargame import documents, generate, scenarios, window
from sparring.games.wargame.board import FAR, Board, Scenario, survey
from sparring.games.wargame.options import STEPS, Options
from sparring.games.wargame.pieces import KINDS, ON_FOOT, SIDES
from sparring.games.wargame.scenarios import Plan
from sparring.games.wargame.window import Window

_IDS = np.array([[0, 100, 200], [1, 101, 201]])
_CORNER = 100
"""Where a generated map lies among the platform's ids: the first place in an odd row."""


class Theatre(NamedTuple):
    """A board, and what the platform calls its hexes and its pieces."""

    board: Board
    window: Window
    ids: np.ndarray


def load(options: Options) -> Theatre:
    if options.generated:
        return _generated(options.map_count, options.held_out, options.max_steps or STEPS)
    plan = None
    if options.scenario:
        with blaming(f"the scenario {options.scenario}"):
            plan = scenarios.plan(documents.read(options.scenario))
    with blaming(f"the map {options.map}"):
        return lay_out(documents.read(options.map), plan, options.corner, options.max_steps)


def lay_out(basic: Any, plan: Plan | None, corner: int | None, steps: int | None) -> Theatre:
    """Without a plan, the objectives and the starts are those of generated maps."""
    needed = [] if plan is None else [*plan.objectives.tolist(), *plan.starts.ravel().tolist()]
    at = window.place(basic, corner, needed)
    terrain = window.terrain(basic, at, plan.roadblocks if plan else ())
    scenario = generate.scenario()
    if plan:
        starts, objectives = at.hexes(plan.starts)[:, None], at.hexes(plan.objectives)
        scenario = Scenario(starts, plan.strength, objectives, plan.worth)
    board = survey(terrain, scenario, steps or (plan.steps if plan else STEPS))
    _check_paths(board, scenario, at)
    return Theatre(board, at, plan.ids if plan else _IDS)


@functools.lru_cache(4)
def _generated(count: int, held_out: bool, limit: int) -> Theatre:
    board = survey(generate.terrain(count, held_out), generate.scenario(), limit)
    return Theatre(board, Window(_CORNER), _IDS)


def _check_paths(board: Board, scenario: Scenario, at: Window) -> None:
    paths = np.asarray(board.records)[0, :, 3:].reshape(-1, 2, 2)
    cut_off = paths[scenario.starts, ON_FOOT.astype(int)] >= FAR
    for side, choice, piece, objective in np.argwhere(cut_off)[:1]:
        start, end = at.ids([scenario.starts[side, choice, piece], scenario.objectives[objective]])
        raise SparringError(
            f"{SIDES[side]}'s {KINDS[piece]} on {start} has no way to the objective on {end}"
        )
