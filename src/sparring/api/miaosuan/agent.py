"""`Agent`: any player, with the methods of the platform's agents."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from sparring.adapters.miaosuan import frames, orders, setting
from sparring.adapters.miaosuan.frames import BLUE, CONCEALED, RED
from sparring.adapters.miaosuan.setting import Table
from sparring.api.arguments import PlayerName, plain_file_errors
from sparring.core.data import Tree
from sparring.core.errors import SparringError, blaming
from sparring.core.protocols import Policy
from sparring.games.wargame import documents
from sparring.games.wargame.game import Wargame
from sparring.games.wargame.hexes import NEIGHBOURS
from sparring.games.wargame.observe import PLANES
from sparring.games.wargame.pieces import SIDES
from sparring.games.wargame.rules import HIDE, HOLD, TURNED, World
from sparring.games.wargame.scenarios import LAST_ID
from sparring.maths.keys import derive
from sparring.maths.trees import take
from sparring.nets.acting import act, blank_memory, greedy
from sparring.runs.players import find_player


class Agent:
    """Plays either side from that side's observations alone. Greedy unless `sample`."""

    _memory: Tree

    def __init__(
        self, player: PlayerName = "script:tactician", *, sample: bool = False, seed: int = 0
    ) -> None:
        with plain_file_errors():
            self._player = find_player(player)
        self._sample, self._seed, self._calls = sample, seed, 0
        self.reset()

    def setup(self, info: Mapping[str, Any]) -> None:
        """Reads `scenario`, `basic_data`, `seat` and `faction`."""
        self.reset()
        with blaming("the agent's setup"):
            tables = [documents.entry(info, key, "it") for key in ("scenario", "basic_data")]
            self._seat = documents.whole(info, "seat", "it", 0, LAST_ID)
            self._side = documents.whole(info, "faction", "it", RED, BLUE)
        self._theatre = setting.theatre(*tables)
        groups = (group for file in self._player.files for group in file.header.groups)
        self._game = Wargame(self._theatre.board, any(PLANES in one.observation for one in groups))
        policies = self._player.seat(self._game, self._game.spec.sides[self._side])
        self._policies = policies if self._sample else greedy(policies)
        self._memory = blank_memory(self._policies, 1)

    def step(self, observation: Table) -> list[Table]:
        """The orders for its side's view of this step."""
        if self._memory is None:
            raise SparringError("Call the agent's setup before its step.")
        with blaming("the observation"):
            world = frames.world_of(self._theatre, observation)
            contacts = {frames.slot_of(self._theatre, c["obj_id"]) for c in observation["contacts"]}
            if {side for side, _ in contacts} == {self._side}:
                raise SparringError(
                    f"it is the other side's, and this agent is {SIDES[self._side]}"
                )
        self._calls += 1
        draw = np.array([self._seed % 2**31, self._calls], np.int32)
        chosen, self._memory = _decide(self._game, self._policies, self._memory, world, draw)
        actions = TURNED[self._side, np.asarray(chosen)]
        free = np.flatnonzero(world.pieces.free[self._side]).tolist()
        return [self._order(world, piece, actions[piece]) for piece in free]

    def reset(self) -> None:
        """Forget the game. `setup` starts the next."""
        self._memory = None

    def _order(self, world: World, piece: int, action: int) -> Table:
        order = {"actor": self._seat, "obj_id": int(self._theatre.ids[self._side, piece])}
        if action == HOLD:
            return order | {"type": orders.STOP}
        if action == HIDE:
            return order | {"type": orders.CHANGE_STATE, "target_state": CONCEALED}
        there = NEIGHBOURS[world.pieces.hex[self._side, piece], action]
        return order | {"type": orders.MOVE, "move_path": [int(self._theatre.window.ids(there))]}


@jax.jit
def _decide(
    game: Wargame, policies: Mapping[str, Policy], memory: Tree, world: World, draw: jax.Array
) -> tuple[jax.Array, Tree]:
    views, first, worlds = take((game.observe(world)[0], world.time == 0, world), None)
    decision = act(policies, memory, views, first, derive(*draw), worlds)
    (actions,) = decision.actions.values()
    return actions[0], decision.memory
