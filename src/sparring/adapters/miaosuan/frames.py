"""A world as the platform's observations, and back. Times are in its ticks."""

from typing import Any

import numpy as np

from sparring.adapters.miaosuan.setting import Table
from sparring.core.errors import SparringError
from sparring.games.wargame.documents import entry, listed, whole, within
from sparring.games.wargame.maps import Theatre
from sparring.games.wargame.pieces import FULL, KINDS, SIDES, VALUE, Pieces
from sparring.games.wargame.rules import NEVER, NOBODY, Shots, World
from sparring.games.wargame.scenarios import LAST_HEX, TICKS, TYPES

RED, BLUE, REFEREE = 0, 1, -1
CONCEALED = 4
"""The platform's `move_state`."""
SLOTS = tuple(np.ndindex(len(SIDES), len(KINDS)))
_TIMERS = {
    "moving": "move_remain_time",
    "settling": "move_to_stop_remain_time",
    "reloading": "weapon_cool_time",
    "suppressed": "keep_remain_time",
    "hiding": "conceal_time",
}
_LONGEST_TIMER = 100


def operators(theatre: Theatre, world: World, viewer: int, paths: dict) -> list[Table]:
    """The living pieces that the viewer sees. `paths` are the hexes not yet started on."""
    pieces, ids, found = world.pieces, theatre.window.ids, []
    for side, kind in SLOTS:
        piece = Pieces._make(int(part[side, kind]) for part in pieces)
        own = viewer in (side, REFEREE)
        if not piece.alive or not (own or world.unseen[side, kind] == 0):
            continue
        path = [piece.bound] * bool(piece.moving) + paths.get((side, kind), [])
        spotted = theatre.ids[1 - side, world.unseen[1 - side] == 0]
        found.append({
            "obj_id": int(theatre.ids[side, kind]),
            "color": side,
            "type": TYPES[kind][0],
            "sub_type": TYPES[kind][1],
            "name": KINDS[kind],
            "value": int(VALUE[kind]),
            "blood": piece.strength,
            "max_blood": FULL,
            "cur_hex": int(ids(piece.hex)),
            "move_path": [int(ids(hex)) for hex in path if own],
            "move_state": CONCEALED * piece.concealed,
            "stop": int(piece.settling == 0),
            "keep": int(piece.suppressed > 0),
            "on_board": 0,
            "see_enemy_bop_ids": spotted.tolist() if own else [],
            **{key: getattr(piece, timer) * TICKS for timer, key in _TIMERS.items()},
        })  # fmt: skip
    return found


def contacts(theatre: Theatre, world: World, viewer: int) -> list[Table]:
    """Our own addition: what is remembered of each living enemy."""
    return [
        {
            "obj_id": int(theatre.ids[slot]),
            "blood": int(world.pieces.strength[slot]),
            "last_hex": int(theatre.window.ids(world.last_seen[slot])) if seen else -1,
            "unseen_time": int(world.unseen[slot]) * TICKS if seen else -1,
        }
        for slot in SLOTS
        for seen in [world.unseen[slot] != NEVER]
        if slot[0] != viewer and world.pieces.strength[slot]
    ]


def cities(theatre: Theatre, world: World) -> list[Table]:
    scenario = theatre.board.scenario
    columns = theatre.window.ids(np.asarray(scenario.objectives)), scenario.worth, world.flags
    return [
        {"coord": int(coord), "value": int(value), "flag": int(flag), "name": name}
        for name, coord, value, flag in zip(("main", "second"), *columns, strict=True)
    ]


def scores(theatre: Theatre, points: np.ndarray) -> Table:
    totals, full = points.sum(0), np.asarray(theatre.board.scenario.strength) @ VALUE
    parts = dict(zip(("occupy", "remain", "attack"), points, strict=True))
    parts |= {"remain_max": full, "total": totals, "win": totals - totals[::-1]}
    return {f"{side}_{key}": int(parts[key][at]) for at, side in enumerate(SIDES) for key in parts}


def judge_info(theatre: Theatre, world: World, shots: Shots) -> list[Table]:
    return [
        {
            "cur_step": int(world.time) * TICKS,
            "att_obj_id": int(theatre.ids[side, kind]),
            "target_obj_id": int(theatre.ids[1 - side, shots.target[side, kind]]),
            "att_level": round(float(shots.level[side, kind]), 1),
            "damage": int(shots.hits[side, kind]),
        }
        for side, kind in SLOTS
        if shots.target[side, kind] != NOBODY
    ]


def world_of(theatre: Theatre, view: Any) -> World:
    """As much of the world as a view tells, on a board of one map. The rest is zeros."""
    pieces = {name: np.zeros(theatre.ids.shape, np.int32) for name in Pieces._fields}
    last_seen, unseen = np.zeros_like(pieces["hex"]), np.full_like(pieces["hex"], NEVER)
    ticks = theatre.board.limit * TICKS
    for contact in listed(view, "contacts", "it"):
        slot, place = _slot(theatre, contact)
        pieces["strength"][slot] = whole(contact, "blood", place, 0, FULL)
        if (since := whole(contact, "unseen_time", place, -1, ticks)) >= 0:
            last_seen[slot] = _hex(theatre, entry(contact, "last_hex", place), place)
            unseen[slot] = since // TICKS
    for piece in listed(view, "operators", "it"):
        slot, place = _slot(theatre, piece)
        pieces["strength"][slot] = whole(piece, "blood", place, 0, FULL)
        for timer, key in _TIMERS.items():
            pieces[timer][slot] = whole(piece, key, place, 0, _LONGEST_TIMER * TICKS) // TICKS
        pieces["hex"][slot] = pieces["bound"][slot] = _hex(theatre, piece.get("cur_hex"), place)
        if pieces["moving"][slot] and (path := listed(piece, "move_path", place)):
            pieces["bound"][slot] = _hex(theatre, path[0], place)
    flags = [whole(city, "flag", "a city", NOBODY, BLUE) for city in listed(view, "cities", "it")]
    if len(flags) != 2:
        raise SparringError(f"it has {len(flags)} cities, not 2")
    time = whole(entry(view, "time", "it"), "cur_step", "time", 0, ticks) // TICKS
    parts = np.int32(0), np.int32(time), Pieces(**pieces), last_seen, unseen, np.int32(flags)  # type: ignore[arg-type]
    return World._make(parts)


def slot_of(theatre: Theatre, id: Any) -> tuple[int, int]:
    for slot in SLOTS:
        if isinstance(id, int | np.integer) and theatre.ids[slot] == id:
            return slot[0], slot[1]
    raise SparringError(f"there is no piece {id!r:.20}")


def _slot(theatre: Theatre, piece: Any) -> tuple[tuple[int, int], str]:
    id = entry(piece, "obj_id", "a piece")
    return slot_of(theatre, id), f"piece {id}"


def _hex(theatre: Theatre, id: Any, place: str) -> int:
    if (hex := theatre.window.hexes(within(id, f"a hex of {place}", 0, LAST_HEX))) < 0:
        raise SparringError(f"hex {id} of {place} is off the board")
    return int(hex)
