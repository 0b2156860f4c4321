"""What a map file may say. `maps` enforces the types and ranges when it reads one."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len

MAX_TEAM = 100
MAX_KINDS = 16
MAX_SIDE = 48
"""Terrain's longest side, in cells. Routes are tabulated for every pair of cells."""

Amount = Annotated[float, Interval(ge=0, le=100_000)]
Size = Annotated[float, Interval(gt=0, le=100_000)]
Distance = Annotated[float, Interval(ge=0, le=100)]
Point = tuple[Distance, Distance]


@dataclass(frozen=True)
class Unit:
    """A type of unit. Times are game seconds, and weapon ranges run from edge to edge."""

    health: Size
    radius: Annotated[float, Interval(ge=0.1, le=4)]
    speed: Annotated[float, Interval(ge=0, le=12)]
    shield: Amount = 0
    armour: Amount = 0
    regeneration: Amount = 0
    light: bool = False
    armoured: bool = False
    biological: bool = False
    flies: bool = False
    climbs: bool = False
    """It moves and collides as a flier does, but any weapon can hit it."""
    damage: Amount = 0
    versus_light: Amount = 0
    versus_armoured: Amount = 0
    hits: Annotated[int, Interval(ge=1, le=100)] = 1
    period: Annotated[float, Interval(ge=0.125, le=1000)] = 1
    range: Distance = 0.1
    hits_air: bool = False
    beam: Distance = 0
    """How far a shot sweeps to either side of its target."""
    blast: Distance = 0
    """The radius of the explosion in which the unit dies."""
    healing: Amount = 0
    """Health restored a second. A healer has no weapon."""
    cooldown_scale: Size = 15
    """The game loops by which the global state divides the cooldown."""
    sight: Annotated[float, Interval(ge=1, le=100)] = 9
    order_range: Distance = 6
    """This and `sight` apply under SMACv2's rules. SMAC's are 6 and 9 for every unit."""


@dataclass(frozen=True)
class Squad:
    unit: str
    """A unit's name, or `random` for a draw from the map's `mix` in each episode."""
    count: Annotated[int, Interval(ge=1, le=MAX_TEAM)] = 1
    at: Point | None = None


Army = Annotated[tuple[Squad, ...], Len(1)]


@dataclass(frozen=True)
class MapFile:
    allies: Army
    enemies: Army
    limit: Annotated[int, Interval(ge=1, le=10_000)] = 200
    terrain: Any = "open"
    """A built-in terrain's name, or rows of cells from north to south."""
    attack_point: Point | None = None
    """Where the enemy attack-moves. Without one it hunts the nearest ally."""
    start: Literal["fixed", "reflect", "surround", "mixed"] = "fixed"
    rules: Literal["smac", "smacv2"] = "smac"
    mix: dict[str, Size] = field(default_factory=dict)
    types: tuple[str, ...] = ()
    """The order of the type one-hot, and of the agents. Alphabetical unless given."""
    enemy_types: tuple[str, ...] = ()
    units: dict[str, dict[str, Any]] = field(default_factory=dict)
