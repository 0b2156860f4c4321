"""The `game.*` settings of the wargame."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from sparring.core.errors import SparringError

GENERATED = "random"
STEPS, MAX_STEPS = 90, 1000


@dataclass(frozen=True)
class Options:
    map: str = GENERATED
    scenario: str = ""
    corner: Annotated[int, Interval(ge=100, le=9999)] | None = None
    map_count: Annotated[int, Interval(ge=1, le=4096)] = 512
    held_out: bool = False
    max_steps: Annotated[int, Interval(ge=1, le=MAX_STEPS)] | None = None
    planes: bool = False

    def __post_init__(self) -> None:
        for key in ("scenario", "corner"):
            if self.generated and getattr(self, key):
                raise SparringError(f"game.{key} needs a map file: set game.map to a basic.json.")
        if self.corner and self.corner // 100 % 2 == 0:
            raise SparringError(f"game.corner must be in an odd row, and {self.corner} is not.")

    @property
    def generated(self) -> bool:
        return self.map.strip().lower() == GENERATED
