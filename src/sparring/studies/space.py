"""The `[search]` table of a sweep: the settings to tune, and their ranges or choices."""

import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sparring.core.errors import SparringError
from sparring.runs import tables
from sparring.runs.tables import Table, flat, section
from sparring.studies.plan import Cell, Plan

MAX_VALUES = 500
"""Ends of ranges and choices, all told: each is checked before the first trial."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    whole: bool = False

    @property
    def counts(self) -> bool:
        return self.low.is_integer() and self.high.is_integer()


class Space:
    def __init__(self, plan: Plan) -> None:
        if len(plan.games) > 1 or len(plan.algos) > 1:
            raise SparringError("A sweep tunes one algorithm on one game.")
        self.plan, self.written = plan, dict(_entries(section(plan.given, "search")))
        if not self.written:
            raise SparringError(
                "A sweep needs a [search] table, with lines such as "
                "algo.learning_rate = { low = 1e-4, high = 1e-2, log = true }."
            )
        self.axes = {key: _axis(key, value) for key, value in self.written.items()}
        ends = {
            key: [self.written[key][end] for end in self.written[key] if end.lower() != "log"]
            if isinstance(axis, Range)
            else axis
            for key, axis in self.axes.items()
        }
        if sum(map(len, ends.values())) > MAX_VALUES:
            raise SparringError(f"[search] cannot list more than {MAX_VALUES} values.")
        first = {key: values[0] for key, values in ends.items()}
        others = ({key: value} for key, values in ends.items() for value in values[1:])
        self.corners = [self.cell(first | change, _words(change)) for change in ({}, *others)]
        """Each setting at each of its ends and choices, with the others at their first."""
        resolved = (flat(corner.configs[0].table()).items() for corner in self.corners)
        decimal = {
            key.lower() for one in resolved for key, value in one if isinstance(value, float)
        }
        for key, axis in self.axes.items():
            if isinstance(axis, Range):
                self.axes[key] = dataclasses.replace(
                    axis, whole=axis.counts and key.lower() not in decimal
                )

    def cell(self, values: Table, name: str) -> Cell:
        plan = self.plan
        return plan.cell(plan.games[0], next(iter(plan.algos), None), name, plan.settings(values))

    def suggest(self, trial: Any) -> Table:
        """The values of one of Optuna's trials."""
        values = {}
        for key, axis in self.axes.items():
            if not isinstance(axis, Range):
                choices = [json.dumps(choice) for choice in axis]
                values[key] = json.loads(trial.suggest_categorical(key, choices))
            elif axis.whole:
                values[key] = trial.suggest_int(key, int(axis.low), int(axis.high), log=axis.log)
            else:
                values[key] = trial.suggest_float(key, axis.low, axis.high, log=axis.log)
        return values

    def as_parameters(self, values: Table) -> Table:
        """As Optuna holds them, to whom a choice such as a list has to be text."""
        return {
            key: values[key] if isinstance(axis, Range) else json.dumps(values[key])
            for key, axis in self.axes.items()
        }


def _words(values: Table) -> str:
    return "".join(f"with {key} = {json.dumps(value)}" for key, value in values.items())


def _entries(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and all(isinstance(v, dict | list) for v in value.values()):
            yield from _entries(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _axis(key: str, value: Any) -> Range | list:
    if isinstance(value, list) and value:
        return value
    if not isinstance(value, dict) or {*map(str.lower, value), "log"} != {"low", "high", "log"}:
        raise SparringError(
            f"search.{key} must be a list of choices, or a range such as "
            "{ low = 0.001, high = 0.1, log = true }."
        )
    axis = tables.build(Range, value, f"search.{key}")
    if axis.low >= axis.high or (axis.log and axis.low <= 0):
        floor = "above 0 and " if axis.log else ""
        raise SparringError(f"search.{key}.low must be {floor}below its high.")
    return axis
