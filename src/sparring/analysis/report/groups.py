"""Sorts runs into groups that differ only in the seed, each named by what sets it apart."""

import dataclasses
import functools
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sparring.analysis.report.runs import Run
from sparring.analysis.report.text import distinct, printable, shown
from sparring.runs.tables import Table

NAMED_SETTINGS = 3
"""If more settings than this differ, a label has only enough of them to tell the groups apart."""
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Group:
    """One method on one game."""

    game: str
    label: str
    runs: list[Run]

    @property
    def settings(self) -> Table:
        return self.runs[0].settings

    @functools.cached_property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.status == "finished"]

    @functools.cached_property
    def scores(self) -> np.ndarray:
        return np.array([run.score for run in self.finished])


def gather(runs: list[Run]) -> list[Group]:
    """The groups, game by game. A run whose config could not be read is in none."""
    groups = []
    for game, played in _games([run for run in runs if run.settings]).items():
        labelled: list[tuple[str, list[Run]]] = []
        for alike in split(played, lambda run: (run.algo, run.variant)):
            parts = split(alike, lambda run: _exactly(run.settings))
            marks = _marks([part[0].settings for part in parts])
            labelled += [
                (label(part[0], *own), part) for part, own in zip(parts, marks, strict=True)
            ]
        names = distinct(name for name, _ in labelled)
        groups += [
            Group(game, name, _once_each(part))
            for name, (_, part) in zip(names, labelled, strict=True)
        ]
    return groups


def label(run: Run, *marks: str) -> str:
    details = ", ".join(filter(None, (run.variant, *marks)))
    return printable(f"{run.algo.upper()} ({details})" if details else run.algo.upper())


def split(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    parts = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def differing(tables: list[Table]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if _kinds(tables, [key]) > 1]


def _games(runs: list[Run]) -> dict[str, list[Run]]:
    """Each side has a score of its own, so the sides of one game count as different games."""
    named = []
    for played in split(runs, lambda run: run.game):
        sides = split(played, lambda run: shown(run.settings.get("run.side")))
        for part in sides:
            side = f" ({part[0].settings.get('run.side')})" if len(sides) > 1 else ""
            named.append((printable(part[0].game + side), part))
    return dict(zip(distinct(name for name, _ in named), (part for _, part in named), strict=True))


def _marks(tables: list[Table]) -> list[list[str]]:
    keys, more = differing(tables), []
    if len(keys) > NAMED_SETTINGS:
        # A preset moves many other settings, so it explains the most.
        chosen = [key for key in keys if key == "run.preset"]
        while _kinds(tables, chosen) < _kinds(tables, keys):
            chosen.append(max(keys, key=lambda key: _kinds(tables, [*chosen, key])))
        keys, more = chosen, ["etc."] if len(chosen) < len(keys) else []
    return [[f"{key}={_brief(table.get(key))}" for key in keys] + more for table in tables]


def _brief(setting: Any) -> str:
    return f"{setting:g}" if isinstance(setting, float) else shown(setting)


def _kinds(tables: list[Table], keys: list[str]) -> int:
    return len({_exactly([table.get(key) for key in keys]) for table in tables})


def _exactly(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _once_each(runs: list[Run]) -> list[Run]:
    """The same seed twice is one sample: the first finished run stands for it."""
    counted: dict[int | None, Run] = {}
    kept = []
    for run in sorted(runs, key=lambda run: run.seed or 0):
        if run.status == "finished" and (first := counted.setdefault(run.seed, run)) is not run:
            reason = f"It has the settings and the seed of {first.name}."
            run = dataclasses.replace(run, status="repeat", reason=reason)
        kept.append(run)
    return kept
