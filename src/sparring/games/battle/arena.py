"""A checked map: everything about a battle that is known before it is compiled."""

from dataclasses import dataclass, fields
from functools import cached_property
from types import SimpleNamespace
from typing import Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from sparring.games.battle.schema import MapFile, Point, Squad, Unit
from sparring.games.battle.terrain import Terrain

RANDOM = "random"
DRAWN = -1
"""The kind of a slot whose unit is drawn in each episode."""

SMAC_SIGHT, SMAC_ORDER_RANGE = 9.0, 6.0


@dataclass(frozen=True)
class Arena:
    """Units sit in slots on one axis, allies first. A kind is a place in `types`."""

    types: tuple[str, ...]
    units: tuple[Unit, ...]
    enemy_types: tuple[str, ...]
    mix: tuple[float, ...]
    kinds: tuple[int, ...]
    points: tuple[Point | None, ...]
    ally_count: int
    terrain: Terrain
    attack_point: Point | None
    start: str
    smacv2: bool
    limit: int

    @classmethod
    def of(
        cls, file: MapFile, types: tuple[str, ...], units: tuple[Unit, ...], terrain: Terrain
    ) -> Self:
        def slots(squads: tuple[Squad, ...]) -> list[tuple[int, Point | None]]:
            return [
                (DRAWN if squad.unit == RANDOM else types.index(squad.unit), squad.at)
                for squad in squads
                for _ in range(squad.count)
            ]

        allies = sorted(slots(file.allies), key=lambda slot: slot[0])
        kinds, points = zip(*allies, *slots(file.enemies), strict=True)
        return cls(
            types=types,
            units=units,
            enemy_types=file.enemy_types or types,
            mix=tuple(file.mix.get(name, 0.0) for name in types),
            kinds=kinds,
            points=points,
            ally_count=len(allies),
            terrain=terrain,
            attack_point=file.attack_point,
            start=file.start,
            smacv2=file.rules == "smacv2",
            limit=file.limit,
        )

    @property
    def enemy_count(self) -> int:
        return len(self.kinds) - self.ally_count

    @property
    def allies(self) -> slice:
        return slice(0, self.ally_count)

    @property
    def enemies(self) -> slice:
        return slice(self.ally_count, len(self.kinds))

    @property
    def slots(self) -> Int[np.ndarray, "unit 1"]:
        return np.arange(len(self.kinds), dtype=np.int32)[:, None]

    @cached_property
    def possible(self) -> Bool[np.ndarray, "unit kind"]:
        """The kinds that each slot can hold."""
        kinds = np.array(self.kinds)[:, None]
        return np.where(kinds == DRAWN, np.array(self.mix) > 0, kinds == np.arange(len(self.types)))

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """Each field of `Unit` by kind, and `aloft`: above cliffs and the units on the ground."""
        table = {
            field.name: np.array(
                [getattr(unit, field.name) for unit in self.units],
                bool if field.type is bool else np.float32,
            )
            for field in fields(Unit)
        }
        table["aloft"] = table["flies"] | table["climbs"]
        if not self.smacv2:
            table["sight"][:], table["order_range"][:] = SMAC_SIGHT, SMAC_ORDER_RANGE
        return table

    def uses(self, *names: str, side: slice = slice(None)) -> bool:
        """Whether a unit can have one of these fields set. The rules skip what none has."""
        present = self.possible[side].any(0)
        return any(self.table[name][present].any() for name in names)

    def stats(self, kind: Int[Array, "unit ..."]) -> SimpleNamespace:
        """Each field of `Unit` by slot, to broadcast against `kind`; a constant where it is one."""

        def by_slot(column: np.ndarray) -> Array | np.ndarray:
            values = column[self.possible.argmax(1)]
            if ((values[:, None] == column) | ~self.possible).all():
                return values.reshape(-1, *[1] * (kind.ndim - 1))
            drawn = column[0]
            for index in range(1, len(column)):
                drawn = jnp.where(kind == index, column[index], drawn)
            return drawn

        return SimpleNamespace(**{name: by_slot(column) for name, column in self.table.items()})
