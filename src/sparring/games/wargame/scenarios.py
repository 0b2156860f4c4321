"""Reads the platform's scenario JSON. Hexes here are its ids, `row * 100 + column`."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from sparring.core.errors import SparringError
from sparring.games.wargame.documents import entry, listed, whole, within
from sparring.games.wargame.options import MAX_STEPS
from sparring.games.wargame.pieces import FULL, KINDS, SIDES, VALUE

TYPES = ((2, 0), (2, 1), (1, 2))
"""The platform's `type` and `sub_type` of each of our kinds."""
TICKS = 20
"""The platform's ticks in one of our steps."""
LAST_HEX, LAST_ID = 9999, 2**31 - 1
_NAMED = 8


class Plan(NamedTuple):
    ids: Int[np.ndarray, "side piece"]
    starts: Int[np.ndarray, "side piece"]
    strength: Int[np.ndarray, "side piece"]
    objectives: Int[np.ndarray, " objective"]
    worth: Int[np.ndarray, " objective"]
    roadblocks: frozenset[int]
    steps: int


def plan(table: Any) -> Plan:
    pieces = np.array([_piece(*found) for found in _line_up(listed(table, "operators", "it"))])
    ids, starts, strength = pieces.T.reshape(3, len(SIDES), len(KINDS))
    if len(set(ids.flat)) < ids.size:
        raise SparringError("two of its pieces have the same obj_id")
    landmarks = entry(table, "landmarks", "it", {})
    if listed(landmarks, "minefields", "landmarks", []):
        raise SparringError("it has minefields, which this game does not model")
    blocks = listed(landmarks, "roadblocks", "landmarks", [])
    roadblocks = frozenset(within(block, "a roadblock", 0, LAST_HEX) for block in blocks)
    ticks = whole(entry(table, "time", "it"), "max_time", "time", TICKS, TICKS * MAX_STEPS)
    worth, objectives = _objectives(listed(table, "cities", "it"))
    return Plan(ids, starts, strength, objectives, worth, roadblocks, ticks // TICKS)


def _line_up(operators: list[Any]) -> list[tuple[Any, int]]:
    """Red's pieces and then blue's, each with its kind."""
    found: dict[tuple[int, int], list[Any]] = {}
    strangers = []
    for at, piece in enumerate(operators):
        place = f"operators[{at}]"
        side = whole(piece, "color", place, 0, 1)
        types = entry(piece, "type", place), entry(piece, "sub_type", place)
        if types in TYPES and not piece.get("on_board"):
            found.setdefault((side, TYPES.index(types)), []).append(piece)
            continue
        why = "a passenger" if types in TYPES else "type {!s:.9}, sub_type {!s:.9}".format(*types)
        strangers.append(f"{SIDES[side]} {_name(piece)} ({why})")
    if strangers:
        more = f" and {len(strangers) - _NAMED} more" * (len(strangers) > _NAMED)
        raise SparringError(
            f"it has pieces that this game does not model: {', '.join(strangers[:_NAMED])}{more}. "
            "A side has one tank, one carrier and one infantry squad"
        )
    slots = list(np.ndindex(len(SIDES), len(KINDS)))
    for side, kind in slots:
        if len(same := found.get((side, kind), [])) != 1:
            names = f" ({', '.join(map(_name, same[:_NAMED]))})" * bool(same)
            raise SparringError(
                f"{SIDES[side]} has {len(same)} {KINDS[kind]} pieces{names}, and this game "
                "models exactly one"
            )
    return [(found[side, kind][0], kind) for side, kind in slots]


def _name(piece: Any) -> str:
    return f"{piece.get('obj_id')!s:.12} {piece.get('name', '')!s:.30}".strip()


def _piece(piece: Any, kind: int) -> tuple[int, int, int]:
    place, value = f"piece {_name(piece)}", int(VALUE[kind])
    if piece.get("value", value) != value:
        raise SparringError(
            f"value of {place} is {piece['value']!r:.30}, and this game's {KINDS[kind]} has {value}"
        )
    return (
        whole(piece, "obj_id", place, 0, LAST_ID),
        whole(piece, "cur_hex", place, 0, LAST_HEX),
        whole(piece, "blood", place, 1, FULL, FULL),
    )


def _objectives(cities: list[Any]) -> np.ndarray:
    if len(cities) != 2:
        raise SparringError(f"it has {len(cities)} cities, and this game models exactly two")
    found = []
    for at, city in enumerate(cities):
        place = f"cities[{at}]"
        if entry(city, "flag", place, -1) != -1:
            raise SparringError(f"{place} is held from the start, which this game does not model")
        found.append(
            (whole(city, "value", place, 1, 1000), whole(city, "coord", place, 0, LAST_HEX))
        )
    if found[0][1] == found[1][1]:
        raise SparringError(f"both of its cities are on hex {found[0][1]}")
    return np.array(sorted(found, key=lambda city: -city[0])).T
