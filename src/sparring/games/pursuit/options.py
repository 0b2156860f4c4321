"""The `game.*` settings of pursuit."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from sparring.core.errors import SparringError
from sparring.core.ranges import NonNegative, Positive

Team = Annotated[int, Interval(ge=1, le=200)]
Places = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Options:
    pursuers: Team = 3
    evaders: Team = 1
    size: Positive = 10.0
    boundary: Literal["walls", "open"] = "walls"
    max_steps: Annotated[int, Interval(ge=1, le=1_000_000)] = 500
    step_seconds: Positive = 0.1
    acceleration: Positive = 2.0
    pursuer_speed: Positive = 1.0
    evader_speed: Positive = 1.2
    speed_ratio: Positive | None = None
    capture: Literal["touch", "two_sided"] = "touch"
    capture_radius: Positive = 0.5
    capture_angle: Annotated[float, Interval(gt=0, lt=180)] = 90.0
    start_margin: NonNegative = 1.0
    start_distance: NonNegative = 3.0
    pursuer_starts: Places = ()
    evader_starts: Places = ()
    actions: Literal["continuous", "discrete"] = "continuous"
    directions: Literal[4, 9] = 9
    observation: Literal["partial", "global"] = "partial"
    sight: Positive | None = None
    message_size: Annotated[int, Interval(ge=0, le=64)] = 0
    flank: Literal["change", "every_step", "sector"] = "change"

    def __post_init__(self) -> None:
        # Stored settings always name an evader_speed, so its default cannot count as a wish.
        if self.speed_ratio is not None and self.evader_speed != Options.evader_speed:
            raise SparringError(
                f"game.speed_ratio ({self.speed_ratio:g}) and game.evader_speed "
                f"({self.evader_speed:g}) both set the evaders' speed. Give only one of them."
            )
        teamwork = {
            "game.capture=two_sided": self.capture == "two_sided",
            "game.message_size": self.message_size > 0,
        }
        for setting, wanted in teamwork.items():
            if wanted and self.pursuers < 2:
                raise SparringError(f"{setting} needs at least 2 pursuers, but game.pursuers is 1.")

    @property
    def evader_top_speed(self) -> float:
        if self.speed_ratio is None:
            return self.evader_speed
        return self.speed_ratio * self.pursuer_speed
