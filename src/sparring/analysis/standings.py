"""The results of a tournament."""

import csv
from dataclasses import dataclass
from typing import Any, NamedTuple, TextIO

from sparring.engine.evaluation import Evaluation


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

    def __getitem__(self, names: tuple[str, str | None]) -> Evaluation:
        return {pairing[:2]: pairing.result for pairing in self.pairings}[names]

    def to_dict(self) -> dict[str, Any]:
        pairings = [
            {"player": player, "against": against, **result.to_dict()}
            for player, against, result in self.pairings
        ]
        return {"sides": self.sides, "pairings": pairings}

    def write_csv(self, file: TextIO) -> None:
        """One line for each pairing."""
        lines = csv.writer(file)
        lines.writerow(["player", "against", "episodes", "score", "low", "high", "mean_length"])
        for player, against, result in self.pairings:
            figures = result.episodes, result.score, *result.interval, result.mean_length
            lines.writerow([_as_text(player), _as_text(against or ""), *figures])


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
