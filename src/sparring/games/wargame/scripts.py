"""The scripted players. Each is a function of what its side knows, and gives its own actions."""

import tomllib
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from sparring.games.wargame import hexes
from sparring.games.wargame.board import Board
from sparring.games.wargame.knowledge import Knowledge, Outlook, outlook, progress
from sparring.games.wargame.pieces import FULL, VALUE
from sparring.games.wargame.rules import HIDE, HOLD

_TABLE = tomllib.loads(Path(__file__).with_name("doctrine.toml").read_text(encoding="utf-8"))
CONCERNS = tuple(_TABLE)
DOCTRINE = np.array(list(_TABLE.values()), np.float32)
"""`[concern, 6]`: its weight for each kind, and what is added when level, ahead and behind."""
_STAYING = np.arange(HOLD + 1)[:, None] == HOLD


def rush(board: Board, known: Knowledge, side: int) -> Int[Array, " piece"]:
    """Take the cheapest path to the main objective, and stay there."""
    ahead = outlook(board, known, side)
    cheapest = (ahead.steps > 0) & (ahead.paths[0] + ahead.steps == ahead.paths[0, -1])
    return (cheapest | _STAYING).argmax(0)


@jax.jit(static_argnames="side")
def tactician(
    board: Board, known: Knowledge, side: int, doctrine: Any = DOCTRINE
) -> Int[Array, " piece"]:
    """Each piece goes where the doctrine's concerns add up best, and hides when it is idle."""
    own, ahead = known.own, outlook(board, known, side)
    ours, theirs = known.points(board, side).sum(0)
    level, leading, trailing = doctrine[:, 3:].T
    stance = jnp.where(ours == theirs, level, jnp.where(ours > theirs, leading, trailing))
    weights = doctrine[:, :3] + stance[:, None]
    concerns = _concerns(board, known, ahead, side)
    merit = sum(weight * concerns[name] for name, weight in zip(CONCERNS, weights, strict=True))
    choice = jnp.where((ahead.steps > 0) | _STAYING, merit, -jnp.inf).argmax(0)
    # Hiding means holding fire, which costs nothing while it could not fire anyway.
    idle = (own.delay > 1) | ((ahead.strike[-1] == 0) & ~own.concealed)
    return jnp.where((choice == HOLD) & idle & own.free, HIDE, choice)


def _concerns(
    board: Board, known: Knowledge, ahead: Outlook, side: int
) -> dict[str, Float[Array, "place piece"]]:
    own, wanted, paths = known.own, known.held(side) <= 0, ahead.paths[:, -1]
    to_second = wanted[1] & (~wanted[0] | (paths[1] < paths[0]))
    toward_main, toward_second = progress(ahead)
    advance = jnp.where(to_second, toward_second, toward_main)
    gap = hexes.distance(own.hex, board.scenario.objectives[0])
    mean_gap = (gap * own.alive).sum() / jnp.maximum(own.alive.sum(), 1)
    odds = ((own.strength - known.enemy.strength) * VALUE).sum() / (FULL * VALUE.sum())
    loaded, strike = own.reloading <= 1, ahead.strike / 10
    return {
        "advance": advance,
        "advance_from_afar": advance * gap / 6,
        "advance_late": advance * known.time / board.limit * 2,
        "advance_with_odds": advance * odds * 3,
        "advance_to_keep_up": advance * (gap - mean_gap) / 3,
        "advance_in_contact": advance * known.spotted.any(),
        "advance_when_holding_both": advance * ~wanted.any(),
        "advance_when_close": advance * (gap <= 3),
        "advance_at_last": advance * (board.limit - known.time <= paths.min(0) + 15),
        "advance_to_main": toward_main,
        "capture": ((ahead.paths == 0) & wanted[:, None, None]).any(0),
        "strike_loaded": strike * loaded,
        "strike_reloading": strike * ~loaded,
        "danger": ahead.danger / 10,
        "threat": ahead.threat / 10,
        "danger_reloading": ahead.danger / 10 * ~loaded,
        "danger_with_odds": ahead.danger / 10 * odds * 3,
        "cover_when_close": ahead.cover & (gap <= 6),
        "cover": ahead.cover,
        "height": (ahead.height - ahead.height[-1]) / 2,
        "watch": ahead.watch * 2,
        "crowd": ahead.crowded,
        "slow_move": ahead.steps / 3,
        "stay": _STAYING,
        "stay_to_fire": _STAYING * strike,
        "stay_in_cover": _STAYING & ahead.cover,
        "stay_on_watch": _STAYING * ahead.watch * 2,
        "stay_settled": _STAYING & (own.settling == 0),
    }
