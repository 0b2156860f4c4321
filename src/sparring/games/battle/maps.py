"""Reads a map, built in or the user's own, and checks it."""

import tomllib
from dataclasses import fields
from functools import cache
from importlib import resources
from typing import Any, TypeVar

from sparring.core.errors import SparringError, blaming, choose, unknown
from sparring.games.battle.arena import RANDOM, Arena
from sparring.games.battle.schema import MAX_KINDS, MAX_SIDE, MAX_TEAM, MapFile, Squad, Unit
from sparring.games.battle.starts import formation
from sparring.games.battle.terrain import CELLS, OPEN, Terrain
from sparring.games.reading import read_text

MAX_BYTES = 1_000_000

T = TypeVar("T")


def names() -> tuple[str, ...]:
    return tuple(_data("maps"))


def load(source: str) -> Arena:
    """The arena of a built-in map's name or a TOML file's path."""
    if not source.lower().endswith(".toml"):
        return build(_data("maps")[choose("map", source, names())])
    with blaming(f"the map {source}"):
        return build(tomllib.loads(read_text(source, MAX_BYTES).lower()))


def build(table: dict[str, Any]) -> Arena:
    """The arena that a map file's table describes."""
    file = _validated(MapFile, table, "")
    units = _data("units") | {name: _based(name, own) for name, own in file.units.items()}
    terrain = _terrain(file.terrain)
    for name in file.mix:
        _require_known("mix", "unit", name, units)
    for side, squads in (("allies", file.allies), ("enemies", file.enemies)):
        _require(sum(squad.count for squad in squads) <= MAX_TEAM, side, f"over {MAX_TEAM} units")
        for index, squad in enumerate(squads):
            _check_squad(f"{side}[{index}]", squad, file, units, terrain)
    if file.attack_point:
        _require(terrain.is_open(*file.attack_point), "attack_point", "not on an open cell")
    _require(
        file.start == "fixed" or terrain.is_box, "start", "random starts need rectangular terrain"
    )
    used = {squad.unit for squad in file.allies + file.enemies}
    used = (used - {RANDOM}) | set(file.mix if RANDOM in used else ())
    _require(len(used) <= MAX_KINDS, "units", f"a map may use at most {MAX_KINDS} types")
    for key, order in (("types", file.types), ("enemy_types", file.enemy_types)):
        listed = ", ".join(sorted(used))
        _require(not order or sorted(order) == sorted(used), key, f"must list each of {listed}")
    types = file.types or tuple(sorted(used))
    valid = {name: _unit(name, units[name]) for name in (*types, *file.units)}
    arena = Arena.of(file, types, tuple(valid[name] for name in types), terrain)
    for side, squads in (("allies", file.allies), ("enemies", file.enemies)):
        present = [name for s in squads for name in (file.mix if s.unit == RANDOM else [s.unit])]
        _require(any(not valid[name].healing for name in present), side, "only healers")
    if file.start == "fixed":
        formation(arena)  # Refuses armies that do not fit.
    return arena


def _check_squad(
    key: str, squad: Squad, file: MapFile, units: dict[str, Any], terrain: Terrain
) -> None:
    _require_known(f"{key}.unit", "unit", squad.unit, [*units, RANDOM])
    _require(squad.unit != RANDOM or bool(file.mix), "mix", f"required, since {key} is random")
    if file.start != "fixed":
        _require(squad.at is None, f"{key}.at", f'has no effect with start = "{file.start}"')
    elif squad.at is None:
        raise SparringError(f"{key}.at: required, unless `start` is random.")
    else:
        _require(terrain.is_open(*squad.at), f"{key}.at", "not on an open cell")


def _based(name: str, own: dict[str, Any]) -> dict[str, Any]:
    """A user's unit, over the built-in one that it names as `base` or whose name it takes."""
    _require(name != RANDOM, f"units.{name}", "that name is reserved")
    base = own.get("base", name)
    if "base" in own:
        _require_known(f"units.{name}.base", "unit", str(base), _data("units"))
    return _data("units").get(base, {}) | {key: own[key] for key in own if key != "base"}


def _unit(name: str, table: dict[str, Any]) -> Unit:
    unit = _validated(Unit, table, f"units.{name}")
    attacks = [key for key in ("healing", "beam", "blast") if getattr(unit, key)]
    _require(len(attacks) < 2, f"units.{name}", f"{' and '.join(attacks)} exclude each other")
    _require(not (unit.healing and unit.damage), f"units.{name}.damage", "a healer has no weapon")
    return unit


def _terrain(rows: Any) -> Terrain:
    if isinstance(rows, str):
        _require_known("terrain", "terrain", rows, _data("terrains"))
        rows = _data("terrains")[rows]
    is_text = isinstance(rows, list) and all(isinstance(row, str) for row in rows)
    _require(is_text, "terrain", "must be a name or a list of rows")
    _require(len({len(row) for row in rows}) == 1, "terrain", "needs rows of one length")
    _require(max(len(rows), len(rows[0])) <= MAX_SIDE, "terrain", f"over {MAX_SIDE} cells a side")
    cells = set("".join(rows))
    _require(cells <= set(CELLS), "terrain", f"a cell must be one of {' '.join(CELLS)}")
    _require(OPEN in cells, "terrain", "has no open cell")
    return Terrain(tuple(rows))


def _validated(kind: type[T], table: dict[str, Any], prefix: str) -> T:
    import pydantic  # Listing the games need not wait for this import.

    _check_keys(kind, table, prefix)
    for side in ("allies", "enemies"):
        squads = table.get(side)
        for index, squad in enumerate(squads if isinstance(squads, list) else ()):
            _check_keys(Squad, squad if isinstance(squad, dict) else {}, f"{side}[{index}]")
    try:
        return pydantic.TypeAdapter(kind).validate_python(table)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        path = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        raise SparringError(f"{(prefix + path).lstrip('.')}: {first['msg']}.") from None


def _check_keys(kind: Any, table: dict[str, Any], prefix: str) -> None:
    for key in table:
        known = [field.name for field in fields(kind)]
        _require_known(f"{prefix}.{key}".lstrip("."), "field", key, known)


def _require_known(key: str, kind: str, name: str, known: Any) -> None:
    if name not in known:
        raise SparringError(f"{key}: {unknown(kind, name, known)}")


def _require(condition: bool, key: str, problem: str) -> None:
    if not condition:
        raise SparringError(f"{key}: {problem}.")


@cache
def _data(name: str) -> dict[str, Any]:
    file = resources.files(__package__) / "data" / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))
