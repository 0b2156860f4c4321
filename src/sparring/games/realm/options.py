"""The `game.*` settings of realm. Those that Kaiwu has keep its names and ranges."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from sparring.core.errors import SparringError

SITES = 16
BUFF, END, START = 0, 1, 2
MAX_SIDE = 1024

Site = Annotated[int, Interval(ge=1, le=SITES - 1)]


@dataclass(frozen=True)
class Options:
    map: str = "default"
    sites: str = ""
    map_size: Annotated[int, Interval(ge=16, le=MAX_SIDE)] | None = None
    map_count: Annotated[int, Interval(ge=1, le=10_000)] = 256
    held_out: bool = False

    start: Site | None = None
    end: Site | None = None
    shuffle_ends: bool = False
    treasure_random: bool = True
    treasure_count: Annotated[int, Interval(ge=0, le=SITES - 3)] = 8
    treasure_id: tuple[Site, ...] = ()
    talent_type: Literal[1] = 1
    max_step: Annotated[int, Interval(ge=1, le=2000)] = 2000
    trigger_radius: Annotated[float, Interval(ge=250, le=8000)] = 1000.0
    flash: bool = True
    blocked_flash: Literal["nearest", "fail"] = "nearest"
    buff: bool = True

    observation: Literal["compact", "view", "kaiwu"] = "compact"
    progress: Literal["tour", "path", "line"] | None = None
    trail: Annotated[int, Interval(ge=1, le=2000)] | None = None

    def __post_init__(self) -> None:
        if self.start is not None and self.start == self.end:
            raise SparringError(f"game.start and game.end are both site {self.start}.")
        for site in self.treasure_id:
            if self.treasure_id.count(site) > 1:
                raise SparringError(f"game.treasure_id lists site {site} twice.")
