"""Adds rows up into episodes, and episodes into scores."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from sparring.core.data import Row
from sparring.core.rows import Weights
from sparring.core.specs import GameSpec, SideSpec

CAPPED = "capped"
"""The end of an episode that evaluation gave up on."""
WAIT = "steps_to_"
"""A fact so named is 0 in an episode without its event, and is then left out of means."""


class Episodes(NamedTuple):
    """Finished episodes as one side saw them. Every array has an episode axis first."""

    copy: np.ndarray
    length: np.ndarray
    end: np.ndarray
    score: np.ndarray
    terms: np.ndarray
    """Each term's weighted sum, per agent."""
    facts: np.ndarray

    @staticmethod
    def join(parts: "list[Episodes]") -> "Episodes":
        return Episodes(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def returns(self) -> np.ndarray:
        return self.terms.sum(-1)

    def end_names(self, spec: GameSpec) -> list[str]:
        return np.array([CAPPED, *spec.ends])[self.end].tolist()

    def fact_columns(self, spec: GameSpec) -> dict[str, np.ma.MaskedArray]:
        """Each fact, masked in the episodes to which it does not apply."""
        return {
            name: np.ma.masked_array(values, (values == 0) & name.startswith(WAIT))
            for name, values in zip(spec.facts, self.facts.T, strict=True)
        }

    def fact_means(self, spec: GameSpec) -> dict[str, float]:
        """The mean of each fact that applies to some episode."""
        columns = self.fact_columns(spec)
        return {name: float(values.mean()) for name, values in columns.items() if values.count()}

    def summary(self, spec: GameSpec, side: SideSpec) -> dict[str, float]:
        """Means over the episodes, named as metrics."""
        ends, count = Counter(self.end_names(spec)), len(self.end)
        means = {"score": self.score, "return": self.returns, "length": self.length}
        means |= {f"reward/{name}": self.terms[:, at] for at, name in enumerate(side.terms)}
        facts = {f"fact/{name}": mean for name, mean in self.fact_means(spec).items()}
        shares = {f"end/{name}": ends[name] / count for name in (*spec.ends, *ends)}
        own = {name: float(values.mean()) for name, values in means.items()}
        return own | {"deviation": float(self.score.std())} | facts | shares


class Ledger:
    """Keeps one side's unweighted terms for each copy's open episode."""

    def __init__(self, spec: GameSpec, side: SideSpec, weights: Weights, copies: int) -> None:
        self.spec, self.side = spec, side
        self.weights = weights[side.groups[0].name]
        self.open = np.zeros((copies, len(side.terms)))

    def record(self, rows: Row, ends: np.ndarray) -> Episodes:
        """Take in a chunk's rows. `ends[time, copy]` marks those of `rows[1:]` to close on."""
        terms = np.concatenate([rows.terms[group.name] for group in self.side.groups], 2)
        sums = np.cumsum(np.einsum("tcak->tck", terms.astype(float)) / terms.shape[2], 0)
        time = np.asarray(rows.time)

        def totals(row: np.ndarray | int, copy: np.ndarray) -> np.ndarray:
            began = row - time[row, copy]
            before = sums[np.maximum(began, 0), copy]
            return sums[row, copy] - before + (began < 0)[:, None] * self.open[copy]

        row, copy = np.nonzero(ends)
        row += 1
        total, facts = totals(row, copy), np.asarray(rows.facts)[row, copy].astype(float)
        self.open = totals(len(time) - 1, np.arange(len(self.open)))
        score = total.sum(-1)
        if self.side.score is not None:
            score = facts[:, self.spec.facts.index(self.side.score)]
        end = np.asarray(rows.end)[row, copy]
        return Episodes(copy, time[row, copy], end, score, total * self.weights, facts)
