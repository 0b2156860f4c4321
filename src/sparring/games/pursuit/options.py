"""The `game.*` settings of pursuit."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from sparring.core.errors import SparringError
from sparring.core.ranges import NonNegative, Positive

Team = Annotated[int, Interval(ge=1, le=200)]


@dataclass(frozen=True)
class Options:
    pursuers: Team = 3
    evaders: Team = 1
    size: Positive = 10.0
    max_steps: Annotated[int, Interval(ge=1, le=1_000_000)] = 500
    step_seconds: Positive = 0.1
    acceleration: Positive = 2.0
    pursuer_speed: Positive = 1.0
    evader_speed: Positive = 1.2
    capture_radius: Positive = 0.5
    start_margin: NonNegative = 1.0
    start_distance: NonNegative = 3.0
    actions: Literal["continuous", "discrete"] = "continuous"
    directions: Literal[4, 9] = 9
    observation: Literal["partial", "global"] = "partial"
    flank: Literal["change", "every_step"] = "change"

    def __post_init__(self) -> None:
        if 2 * self.start_margin >= self.size:
            raise SparringError("game.start_margin must be under half of game.size.")
        if self._legal_starts() < 0.005:
            raise SparringError(
                f"Hardly any start keeps {self.pursuers} pursuers {self.start_distance:g} away "
                "from every evader. Lower game.start_distance or raise game.size."
            )

    def _legal_starts(self) -> float:
        """The share of random starts that the rules accept, estimated on a fixed sample."""
        rng = np.random.default_rng(0)
        span = self.size - 2 * self.start_margin
        spots, evaders = rng.random((200, 200, 1, 2)), rng.random((200, 1, self.evaders, 2))
        gaps = span * np.linalg.norm(spots - evaders, axis=-1).min(-1)
        return float(np.mean((gaps >= self.start_distance).mean(-1) ** self.pursuers))
