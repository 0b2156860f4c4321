"""The results of a tournament."""

import csv
from dataclasses import dataclass
from typing import Any, NamedTuple, TextIO

import numpy as np

from sparring.analysis.report.text import spreadsheet
from sparring.engine.evaluation import Evaluation
from sparring.maths.ratings import ratings


class Pairing(NamedTuple):
    player: str
    against: str | None
    """None in a game with one side."""
    result: Evaluation


@dataclass(frozen=True)
class Standings:
    """Every pairing plays the same episodes, and is scored for the game's first side."""

    sides: tuple[str, ...]
    pairings: list[Pairing]
    symmetric: bool

    @property
    def ratings(self) -> dict[str, tuple[float, float]]:
        """Where everyone plays both sides: each player's Elo and its 95% margin, the best first."""
        names = list(dict.fromkeys(pairing.player for pairing in self.pairings))
        if not self.symmetric or len(names) < 2:
            return {}
        wins = np.zeros((len(names), len(names)))
        for player, against, result in self.pairings:
            if against is not None and against != player:
                own, other = names.index(player), names.index(against)
                theirs = result.facts[str(result.spec.sides[1].score)]
                share = (1 + result.score - theirs) / 2  # A draw is half a win for each.
                wins[own, other] += result.episodes * share
                wins[other, own] += result.episodes * (1 - share)
        rated = zip(names, *(column.tolist() for column in ratings(wins)), strict=True)
        return {
            name: (elo, 1.96 * error) for name, elo, error in sorted(rated, key=lambda one: -one[1])
        }

    def __getitem__(self, names: tuple[str, str | None]) -> Evaluation:
        return {pairing[:2]: pairing.result for pairing in self.pairings}[names]

    def to_dict(self) -> dict[str, Any]:
        pairings = [
            {"player": player, "against": against, **result.to_dict()}
            for player, against, result in self.pairings
        ]
        return {"sides": self.sides, "pairings": pairings, "ratings": self.ratings}

    def write_csv(self, file: TextIO) -> None:
        """One line for each pairing."""
        lines = csv.writer(file)
        lines.writerow(["player", "against", "episodes", "score", "low", "high", "mean_length"])
        for player, against, result in self.pairings:
            figures = result.episodes, result.score, *result.interval, result.mean_length
            lines.writerow([spreadsheet(player), spreadsheet(against or ""), *figures])
