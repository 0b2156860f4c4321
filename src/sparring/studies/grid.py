"""A study's cells: every game with every algorithm and every variant."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from sparring.core.errors import SparringError, choose
from sparring.runs.tables import Table, section
from sparring.studies.plan import MAX_RUNS, Cell, Plan

KEYS = ("variants", "only", "stage")


def cells_of(plan: Plan) -> list[Cell]:
    """Settings stack as the file's own, `[only.NAME]`, `[variants.NAME]`."""
    variants, only = (dict(_named(plan, key)) for key in ("variants", "only"))
    if "" in variants:
        raise SparringError("A variant needs a name.")
    labels = {name: plan.label(name) for name in (*plan.games, *plan.algos)}
    names = labels.values()
    only = {choose("game or algorithm of this study", n, names): t for n, t in only.items()}
    axes = plan.games, plan.algos or [None], list(variants) or [""]
    if (runs := len(plan.seeds) * len(axes[0]) * len(axes[1]) * len(axes[2])) > MAX_RUNS:
        raise SparringError(f"The study has {runs:,} runs, and the limit is {MAX_RUNS:,}.")
    cells: dict[Path, Cell] = {}
    for game, algo, variant in itertools.product(*axes):
        layers = [only.get(labels[name], {}) for name in (game, algo) if name]
        cell = plan.cell(game, algo, variant, *layers, variants.get(variant, {}))
        if (twin := cells.setdefault(cell.path, cell)) is not cell:
            raise SparringError(f"{twin.label} and {cell.label} would share a folder. Rename one.")
    return list(cells.values())


def _named(plan: Plan, key: str) -> Iterator[tuple[str, Table]]:
    for name, table in section(plan.given, key).items():
        if not isinstance(table, dict):
            raise SparringError(f"{key}.{name} must be a table of settings, as [{key}.NAME] is.")
        yield name, plan.settings(table)
