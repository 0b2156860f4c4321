"""From terrain to the tables that play looks things up in."""

from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Bool, Int

from sparring.games.wargame import hexes, sight
from sparring.games.wargame.hexes import ALL, COLUMNS, FENCE, HEXES, MIRROR, NEIGHBOURS, ROWS

OPEN, FOREST, TOWN, SOFT, RIVER, BLOCKED = range(6)
GOING = np.array([1, 2, 3, 4, 4, 0], np.int16)
"""A vehicle's steps into each kind of ground."""
STEEPEST, FOOT_STEPS, FOOT_SLOPE = 5, 3, 3
FAR = 9999
"""The path cost where there is no path."""
WATCH_RADIUS, WATCH_RANGE = 2, 10


class Terrain(NamedTuple):
    height: Int[np.ndarray, "map hex"]
    kind: Int[np.ndarray, "map hex"]
    road: Bool[np.ndarray, "map hex direction"]
    stream: Bool[np.ndarray, "map hex direction"]


class Scenario(NamedTuple):
    starts: Int[np.ndarray, "side choice piece"]
    """Each side draws one of its choices."""
    strength: Int[np.ndarray, "side piece"]
    objectives: Int[np.ndarray, " objective"]
    """The main one first."""
    worth: Int[np.ndarray, " objective"]


class Ground(NamedTuple):
    height: Array
    cover: Array
    watch: Array
    """The share of the objectives' surroundings that the hex overlooks."""
    paths: Int[Array, "... mode objective"]
    """The steps to each objective, by vehicle and on foot."""


class Board(eqx.Module):
    """A pool of maps that share a scenario."""

    terrain: Terrain
    scenario: Scenario
    steps: Int[Array, "map hex mode direction"]
    """What a move takes. Zero where it is closed."""
    records: Int[Array, "map hex 7"]
    """`Ground`, side by side so that one look-up finds it all."""
    sight: Int[Array, "map hex byte"]
    limit: int = eqx.field(static=True)

    def ground(self, map: Array, hex: Array) -> Ground:
        record = self.records.at[map, hex].get(mode="clip").astype(np.int32)
        paths = record[..., 3:].reshape(*hex.shape, 2, 2)
        return Ground(record[..., 0], record[..., 1] > 0, record[..., 2] / 100, paths)

    def sees(self, map: Array, first: Array, second: Array) -> Bool[Array, "..."]:
        index = (map * HEXES + first) * self.sight.shape[-1] + (second >> 3)
        byte = self.sight.ravel().at[index].get(mode="clip", wrap_negative_indices=False)
        return (byte >> (second & 7)) & 1 > 0


def survey(terrain: Terrain, scenario: Scenario, limit: int) -> Board:
    cover = (terrain.kind == FOREST) | (terrain.kind == TOWN)
    steps, seen = _steps(terrain), _sight(terrain.height, cover)
    around = hexes.distance(ALL[:, None], scenario.objectives).min(1) <= WATCH_RADIUS
    in_range = hexes.distance(ALL[around, None], ALL) <= WATCH_RANGE
    watch = 100 * (seen[around] & in_range[..., None]).sum(0).T // around.sum()
    paths = _paths(steps, scenario.objectives).reshape(-1, HEXES, 4)
    records = np.dstack([terrain.height, cover, watch, paths]).astype(np.int16)
    packed = np.packbits(np.ascontiguousarray(seen.transpose(2, 0, 1)), -1, bitorder="little")
    scenario = Scenario._make(np.asarray(part, np.int32) for part in scenario)
    return jax.device_put(Board(terrain, scenario, steps, records, packed, limit))  # type: ignore[arg-type]


def _steps(terrain: Terrain) -> np.ndarray:
    slope = abs(terrain.height[:, NEIGHBOURS] - terrain.height[..., None])
    going = GOING[terrain.kind[:, NEIGHBOURS]]
    vehicle = going * slope.clip(min=1) * (1 + terrain.stream) * (slope <= STEEPEST)
    modes = [np.where(terrain.road, 1, vehicle), FOOT_STEPS * (1 + (slope > FOOT_SLOPE))]
    passable = (going > 0) & (ALL[:, None] != NEIGHBOURS) & ~FENCE[:, None]
    return (np.stack(modes, 2) * passable[:, :, None]).astype(np.int16)


def _paths(steps: np.ndarray, objectives: np.ndarray) -> Int[np.ndarray, "map hex mode objective"]:
    cost = np.where(steps > 0, steps, np.int16(FAR)).transpose(3, 1, 2, 0)[:, :, :, None].copy()
    paths = np.full((HEXES, 2, 2, len(steps)), FAR, np.int16)
    paths[objectives, :, [0, 1]] = 0
    while (paths != (shorter := np.minimum(paths, (paths[NEIGHBOURS.T] + cost).min(0)))).any():
        paths = shorter
    return paths.transpose(3, 0, 1, 2)


def _sight(height: np.ndarray, cover: np.ndarray) -> Bool[np.ndarray, "hex hex map"]:
    # The board's first row is an odd one of the platform's, so one more goes on top.
    grids = [
        np.pad(np.ascontiguousarray(part.T).reshape(ROWS, COLUMNS, -1), ((1, 0), (0, 0), (0, 0)))
        for part in (height.astype(np.int16), cover)
    ]
    first, second = np.triu_indices(HEXES)
    ends = [np.stack(np.divmod(end + COLUMNS, COLUMNS)) for end in (first, second)]
    seen = np.empty((HEXES, HEXES, len(height)), bool)
    seen[first, second] = seen[second, first] = sight.visible(*grids, *ends)
    # A line along a hex's edge leans one way, which on a mirrored map would favour a side.
    mirrored = ((height == height[:, MIRROR]) & (cover == cover[:, MIRROR])).all(1)
    return seen | (seen[np.ix_(MIRROR, MIRROR)] & mirrored)
