"""`TrainEnv`: the referee."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sparring.adapters.miaosuan import frames, saved, setting
from sparring.adapters.miaosuan.frames import BLUE, RED, REFEREE
from sparring.adapters.miaosuan.orders import Orders
from sparring.adapters.miaosuan.setting import Table
from sparring.api.arguments import plain_file_errors
from sparring.core.errors import SparringError, blaming
from sparring.core.ranges import Seed
from sparring.games import play
from sparring.games.wargame import documents, maps, rules
from sparring.games.wargame.game import Wargame
from sparring.games.wargame.options import Options
from sparring.games.wargame.pieces import SIDES
from sparring.games.wargame.scenarios import LAST_ID, TICKS
from sparring.maths.keys import derive
from sparring.runs import tables

State = dict[int, Table]
SEATS = {1: RED, 11: BLUE}


class TrainEnv:
    """Keywords are `game.*` settings. Successive games take the seeds from `seed` upward."""

    def __init__(self, seed: int = 0, **options: Any) -> None:
        self._seed = tables.checked(Seed, seed, "seed")
        self._options: Options = tables.build(Options, options, "game")
        self.reset()

    def setup(self, info: Mapping[str, Any] | None = None) -> State:
        """Start a game. `scenario_data` and `basic_data` replace the settings' map."""
        self.reset()
        info, options = info or {}, self._options
        given = info.get("scenario_data"), info.get("basic_data")
        if (given[0] is None) != (given[1] is None):
            raise SparringError("Give both scenario_data and basic_data, or neither.")
        if given[0] is None:
            self._theatre = maps.load(options)
        else:
            self._theatre = setting.theatre(*given, options.corner, options.max_steps)
        seats, self._game = _seats(info), Wargame(self._theatre.board)
        self._episode, points = jax.device_get(_begin(self._game, np.int32(self._seed)))
        self._seed = (self._seed + 1) % 2**31
        self._map = int(self._episode.world.map)
        self._orders = Orders(self._theatre, self._map, seats)
        self._running = True
        return self._report(points, [], {"actions": []})

    def step(self, actions: list[Table]) -> tuple[State, bool]:
        """Play a step of 20 ticks. The referee's `actions` say why any order was rejected."""
        if not self._running:
            raise SparringError("Call setup before step: no game is running.")
        if not isinstance(actions, list | tuple):
            raise SparringError("step takes one list of orders, from all seats.")
        before, heard = self._episode.world, []
        for order in actions:
            heard.append({"cur_step": int(before.time) * TICKS, "message": copy.deepcopy(order)})
            try:
                self._orders.take(order, before.pieces)
            except SparringError as error:
                heard[-1]["error"] = str(error)
        played = self._orders.next(before.pieces)
        self._episode, points, shots, end = jax.device_get(
            _advance(self._game, self._episode, played)
        )
        self._orders.settle(self._episode.world.pieces)
        self._running = not end
        judged = frames.judge_info(self._theatre, self._episode.world, shots)
        return self._report(points, judged, {"actions": heard, "played": played.tolist()}), bool(
            end
        )

    def reset(self) -> None:
        """Drop the game, as the platform does. `setup` starts the next."""
        self._frames: list[Table] = []
        self._running = False

    def agent_info(self, faction: int) -> Table:
        """What an agent's `setup` takes, for the game that has just been set up."""
        tables = self._tables()
        seats = [seat for seat, side in self._orders.seats.items() if side == faction]
        if not seats:
            raise SparringError(f"No seat has the faction {faction!r}. Red is 0, and blue is 1.")
        return tables | {
            "cost_data": setting.cost_data(self._theatre, self._map),
            "see_data": setting.see_data(self._theatre, self._map),
            "seat": seats[0],
            "faction": faction,
            "role": 1,
            "user_name": SIDES[faction],
            "user_id": seats[0],
            "state": self._state,
        }

    @plain_file_errors()
    def save(self, path: str | Path) -> Path:
        """Write the game so far as a zip of the referee's frames."""
        return saved.write(path, self._tables(), self._frames)

    def _tables(self) -> Table:
        if not self._frames:
            raise SparringError("There is no game: call setup first, and save before reset.")
        return {
            "scenario": setting.scenario(self._theatre, copy.deepcopy(self._frames[0])),
            "basic_data": setting.basic_data(self._theatre, self._map),
        }

    def _report(self, points: np.ndarray, judged: list[Table], referee: Table) -> State:
        state = {viewer: self._view(viewer, points, judged) for viewer in (RED, BLUE, REFEREE)}
        state[REFEREE] |= referee
        # A copy, since the caller may change what it is given.
        self._frames.append(copy.deepcopy(state[REFEREE]))
        self._state = state
        return state

    def _view(self, viewer: int, points: np.ndarray, judged: list[Table]) -> Table:
        theatre, world, orders = self._theatre, self._episode.world, self._orders
        now, last = int(world.time) * TICKS, theatre.board.limit * TICKS
        return {
            "operators": frames.operators(theatre, world, viewer, orders.paths),
            "contacts": frames.contacts(theatre, world, viewer),
            "time": {
                "cur_step": now,
                "tick": TICKS,
                "max_time": last,
                "max_step": last,
                "stage": 2,
            },
            "cities": frames.cities(theatre, world),
            "scores": frames.scores(theatre, points),
            "valid_actions": orders.valid(world.pieces, viewer),
            "judge_info": [dict(shot) for shot in judged],
            "role_and_grouping_info": {
                seat: {"faction": side, "role": 1, "operators": theatre.ids[side].tolist()}
                for seat, side in orders.seats.items()
                if viewer != 1 - side
            },
            "landmarks": {"roadblocks": [], "minefields": []},
            "passengers": [],
            "jm_points": [],
            "communication": [],
            "scenario_id": 0,
            "terrain_id": 0,
        }


def _seats(info: Mapping[str, Any]) -> dict[int, int]:
    with blaming("player_info"):
        seats = {
            documents.whole(player, "seat", "a player", 0, LAST_ID): documents.whole(
                player, "faction", "a player", RED, BLUE
            )
            for player in documents.listed(info, "player_info", "the setup", [])
        }
    return seats or SEATS


def _points(game: Wargame, world: rules.World) -> jax.Array:
    return rules.points(game.board, world.pieces.strength, world.flags)


@jax.jit
def _begin(game: Wargame, seed: jax.Array) -> tuple:
    episode = play.begin(game, seed)
    return episode, _points(game, episode.world)


@jax.jit
def _advance(game: Wargame, episode: play.Episode, played: jax.Array) -> tuple:
    """As `play.advance`, and with its dice, but it also tells of the shots."""
    time = episode.time + 1
    world, shots = rules.step(game.board, episode.world, played, derive(episode.seed, time))
    end = game.outcome(episode.world, world).end
    return play.Episode(world, episode.seed, time), _points(game, world), shots, end
