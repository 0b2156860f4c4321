"""Reads Kaiwu's grids and site tables, and MovingAI's maps. A grid is `[z, x]`, true where free."""

import json
import math
from typing import Any

import numpy as np
import yaml

from sparring.core.errors import SparringError, blaming
from sparring.games.reading import read_text
from sparring.games.realm.options import MAX_SIDE, SITES

CELL = 500
"""World units to a cell."""
ORIGIN = (-2250, -5250)
"""The world position of the grid's lower left corner."""
MAX_MAP_BYTES = 16_000_000
MAX_SITES_BYTES = 64_000
FREE, BLOCKED = ".GS", "@OTW"

Sites = dict[int, tuple[int, int]]
"""The cell `(x, z)` of each site, by id."""


def is_movingai(source: str) -> bool:
    return source.lower().endswith(".map")


def read_grid(source: str) -> np.ndarray:
    if not is_movingai(source) and not source.lower().endswith(".json"):
        raise SparringError(
            f"game.map cannot be {source!r}: give default, random, a Kaiwu .json file or a "
            "MovingAI .map file."
        )
    parse = _movingai if is_movingai(source) else _kaiwu
    with blaming(f"the map {source}"):
        return parse(read_text(source, MAX_MAP_BYTES))


def read_sites(source: str) -> Sites:
    with blaming(f"the site table {source}"):
        try:
            return _sites(read_text(source, MAX_SITES_BYTES))
        except yaml.YAMLError as error:
            reason = str(error).replace('in "<unicode string>",', "at")
            raise SparringError(" ".join(reason.split())) from error


def _kaiwu(text: str) -> np.ndarray:
    table = json.loads(text)
    if not isinstance(table, dict):
        raise SparringError("it must be an object with Width, Height and Flags")
    table = {key.lower(): value for key, value in table.items()}
    width, height = (_side(name, table.get(name.lower())) for name in ("Width", "Height"))
    if table.get("cellwidth", CELL) not in (CELL, str(CELL)):
        raise SparringError(f"CellWidth is {table['cellwidth']!r}, and only {CELL} is supported")
    flags = table.get("flags")
    if not isinstance(flags, list):
        raise SparringError("it has no list of Flags")
    if len(flags) != width * height:
        raise SparringError(
            f"it is ragged: Flags has {len(flags):,} values, but Width {width} x Height {height} "
            f"is {width * height:,}"
        )
    for index, flag in enumerate(flags):
        if flag not in (0, 1):
            cell = index % width, index // width
            raise SparringError(f"Flags[{index}], the cell {cell}, is {flag!r:.20} and not 0 or 1")
    return np.array(flags, bool).reshape(height, width)


def _movingai(text: str) -> np.ndarray:
    numbered = enumerate(text.upper().splitlines(), 1)
    lines = ((number, line.strip()) for number, line in numbered if line.strip())
    header: dict[str, str] = {}
    for _, line in lines:
        if line == "MAP":
            break
        key, *values = line.split()
        header[key] = " ".join(values)
    else:
        raise SparringError("no line says `map`, which ends the header")
    width, height = (_side(name, header.get(name.upper())) for name in ("width", "height"))
    rows = []
    for number, row in lines:
        if len(row) != width:
            raise SparringError(f"it is ragged: line {number} has {len(row)} cells, not {width}")
        if strangers := set(row) - set(FREE + BLOCKED):
            column = min(map(row.index, strangers))
            raise SparringError(
                f"line {number}, column {column + 1} is {row[column]!r}, and a cell must be one of "
                f"{FREE + BLOCKED}"
            )
        rows.append([cell in FREE for cell in row])
    if len(rows) != height:
        raise SparringError(f"it has {len(rows)} rows, but its header says {height}")
    # The file lists the top row first.
    return np.array(rows[::-1])


def _side(name: str, value: Any) -> int:
    if value is None:
        raise SparringError(f"it gives no {name}")
    side = _number(value)
    if not side.is_integer() or not 1 <= side <= MAX_SIDE:
        raise SparringError(f"{name} is {value!s:.20}, and must be from 1 to {MAX_SIDE:,} cells")
    return int(side)


def _sites(text: str) -> Sites:
    # Nodes rather than values, since they know their lines and keep repeated keys.
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        raise SparringError("it must hold lines such as `2: [5500, 1500]`")
    sites: Sites = {}
    for key, value in root.value:
        line, site = f"line {key.start_mark.line + 1}", _number(key.value)
        if site not in range(SITES):
            raise SparringError(f"{line}: a site's id must be from 0 to {SITES - 1}")
        if site in sites:
            raise SparringError(f"{line}: site {site:g} is listed twice")
        items = value.value if isinstance(value, yaml.SequenceNode) else []
        world = [_number(item.value) for item in items]
        if len(world) != 2 or not all(map(math.isfinite, world)):
            raise SparringError(f"{line}: site {site:g} must be two numbers, [world x, world z]")
        x, z = (int((at - corner) // CELL) for at, corner in zip(world, ORIGIN, strict=True))
        sites[int(site)] = x, z
    return sites


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
