"""From `game.map` and `game.sites` to checked layouts."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from sparring.core.errors import SparringError
from sparring.games.realm import files, generate, paths
from sparring.games.realm.atlas import Atlas, Layout
from sparring.games.realm.options import BUFF, END, START, Options

MAX_CELLS = 2**23
"""The most cells in all generated maps together. Their tables then take about 0.7 GB."""
MAX_SITE_TABLES, SITE_TABLE_CELLS = 32, 2**19
"""A MovingAI map gets that many site tables, or as many as that many cells allow."""
DEFAULT_SEED = 3


class Maps(NamedTuple):
    atlas: Atlas
    ids: frozenset[int]
    """The sites that exist."""
    landmarks: bool
    """Whether a site id always means the same place."""


def load(options: Options) -> Maps:
    kind, blocks = options.map.strip().lower(), options.observation == "kaiwu"
    if kind not in ("default", "random"):
        return _maps(_from_files(options), blocks)
    if options.sites:
        raise SparringError(f'game.sites needs a map file. With the {kind} map, set it to "".')
    if kind == "default":
        return _default(options.map_size or 128, blocks)
    size, count = options.map_size or 64, options.map_count
    if count * size**2 > MAX_CELLS:
        raise SparringError(
            f"{count:,} maps of {size} x {size} are over the limit of {MAX_CELLS:,} cells. Lower "
            f"game.map_size, or game.map_count to {MAX_CELLS // size**2:,}."
        )
    return _random(size, count, options.held_out, blocks)


@functools.lru_cache(2)
def _default(size: int, blocks: bool) -> Maps:
    rng = RandomState(DEFAULT_SEED)
    free = generate.roads(rng, size)
    return _maps([Layout(free, generate.scatter(rng, free))], blocks)


@functools.lru_cache(2)
def _random(size: int, count: int, held_out: bool, blocks: bool) -> Maps:
    layouts = []
    for index in range(count):
        rng = RandomState([held_out, index])
        free = generate.varied(rng, size)
        layouts.append(Layout(free, generate.scatter(rng, free)))
    return _maps(layouts, blocks)._replace(landmarks=False)


def _from_files(options: Options) -> list[Layout]:
    free = files.read_grid(options.map)
    if options.sites:
        return [_checked(Layout(free, files.read_sites(options.sites)), options)]
    if paths.region(free).sum() < 2:
        raise SparringError(
            f"Cannot use the map {options.map}: no two free cells touch, so no goal is reachable."
        )
    if not files.is_movingai(options.map):
        return [Layout(free, generate.scatter(RandomState(DEFAULT_SEED), free))]
    count = np.clip(SITE_TABLE_CELLS // free.size, 2, MAX_SITE_TABLES)
    rngs = [RandomState([options.held_out, index]) for index in range(count)]
    return [Layout(free, generate.scatter(rng, free)) for rng in rngs]


def _checked(layout: Layout, options: Options) -> Layout:
    free, sites = layout
    height, width = free.shape
    start, end = options.start or START, options.end or END
    roles = {BUFF: " (the buff)", start: " (the start)", end: " (the goal)"}

    def refuse(site: int, problem: str) -> SparringError:
        place = f" at the cell {sites[site]}" if site in sites else ""
        return SparringError(
            f"Cannot use the site table {options.sites} with the map {options.map}: "
            f"site {site}{roles.get(site, '')}{place} {problem}."
        )

    for site in (start, end):
        if site not in sites:
            raise refuse(site, "is missing")
    for site, (x, z) in sites.items():
        if not (0 <= x < width and 0 <= z < height):
            raise refuse(site, f"is off the map, which is {width} x {height} cells")
        if not free[z, x]:
            raise refuse(site, "is in a wall")
    ground = paths.region(free, sites[start])
    for site in (end, *sites):
        if not ground[sites[site][::-1]]:
            raise refuse(site, f"is unreachable from the start at {sites[start]}")
    return layout


def _maps(layouts: list[Layout], blocks: bool) -> Maps:
    ids = frozenset.intersection(*(frozenset(layout.sites) for layout in layouts))
    return Maps(Atlas.of(layouts, blocks), ids, landmarks=len(layouts) == 1)
