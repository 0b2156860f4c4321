"""The platform's orders, which may last many steps, as one action a piece a step."""

from typing import Any

import numpy as np
from jaxtyping import Int

from sparring.adapters.miaosuan.frames import CONCEALED, SLOTS, slot_of
from sparring.adapters.miaosuan.setting import Table
from sparring.core.errors import SparringError
from sparring.games.wargame.documents import entry, listed, whole, within
from sparring.games.wargame.hexes import HEXES, NEIGHBOURS
from sparring.games.wargame.maps import Theatre
from sparring.games.wargame.pieces import ON_FOOT, Pieces
from sparring.games.wargame.rules import HIDE, HOLD
from sparring.games.wargame.scenarios import LAST_HEX, LAST_ID

MOVE, FIRE, CAPTURE, CHANGE_STATE, STOP, END_DEPLOYMENT = 1, 2, 5, 6, 10, 333
NORMAL = 0
Slot = tuple[int, int]


class Orders:
    """What each piece has been told and has not yet done."""

    def __init__(self, theatre: Theatre, map: int, seats: dict[int, int]) -> None:
        self.theatre, self.seats = theatre, seats
        self.steps = np.asarray(theatre.board.steps)[map]
        self.paths: dict[Slot, list[int]] = {}
        self.hiding: set[Slot] = set()

    def take(self, order: Any, pieces: Pieces) -> None:
        """Raises the reason if the order is rejected."""
        kind = whole(order, "type", "the order", 0, LAST_ID)
        if kind == END_DEPLOYMENT:
            return
        slot = slot_of(self.theatre, entry(order, "obj_id", "the order"))
        if self.seats.get(whole(order, "actor", "the order", 0, LAST_ID)) != slot[0]:
            raise SparringError(f"seat {order['actor']} does not command piece {order['obj_id']}")
        if not pieces.alive[slot]:
            raise SparringError(f"piece {order['obj_id']} is destroyed")
        if kind in (FIRE, CAPTURE):
            return
        if kind not in (MOVE, CHANGE_STATE, STOP):
            raise SparringError(f"orders of type {kind} are not modelled")
        if kind != STOP and not pieces.free[slot]:
            raise SparringError(f"piece {order['obj_id']} is moving or pinned down")
        state = whole(order, "target_state", "the order", 0, 9) if kind == CHANGE_STATE else NORMAL
        if state not in (NORMAL, CONCEALED):
            raise SparringError(f"target_state {state} is not modelled")
        self.paths[slot] = self._path(order, slot, int(pieces.hex[slot])) if kind == MOVE else []
        self.hiding = self.hiding | {slot} if state == CONCEALED else self.hiding - {slot}

    def next(self, pieces: Pieces) -> Int[np.ndarray, "side piece"]:
        """This step's actions, in the board's directions."""
        actions = np.full(pieces.hex.shape, HOLD, np.int32)
        for side, kind in np.argwhere(pieces.free).tolist():
            if path := self.paths.get((side, kind)):
                actions[side, kind] = self._way(int(pieces.hex[side, kind]), path.pop(0))
            elif (side, kind) in self.hiding:
                actions[side, kind] = HIDE
        return actions

    def settle(self, pieces: Pieces) -> None:
        """An order to conceal ends once it has been carried out."""
        self.hiding = {slot for slot in self.hiding if not pieces.concealed[slot]}

    def valid(self, pieces: Pieces, viewer: int) -> dict[int, Table]:
        """The platform's `valid_actions`."""
        found: dict[int, Any] = {}
        for slot in SLOTS:
            if viewer != 1 - slot[0] and pieces.alive[slot]:
                states = [{"target_state": CONCEALED}]
                options = {MOVE: None, CHANGE_STATE: states} if pieces.free[slot] else {}
                busy = self.paths.get(slot) or slot in self.hiding
                found[int(self.theatre.ids[slot])] = options | ({STOP: None} if busy else {})
        return found

    def _path(self, order: Any, slot: Slot, here: int) -> list[int]:
        ids, path = listed(order, "move_path", "the order"), [here]
        if not 0 < len(ids) <= HEXES:
            raise SparringError(f"move_path must have from 1 to {HEXES} hexes")
        for id in ids:
            there = int(self.theatre.window.hexes(within(id, "a hex of move_path", 0, LAST_HEX)))
            if there not in NEIGHBOURS[path[-1]][self.steps[path[-1], int(ON_FOOT[slot[1]])] > 0]:
                start = self.theatre.window.ids(path[-1])
                raise SparringError(f"piece {order['obj_id']} cannot move from {start} to {id}")
            path.append(there)
        return path[1:]

    @staticmethod
    def _way(here: int, there: int) -> int:
        return NEIGHBOURS[here].tolist().index(there)
