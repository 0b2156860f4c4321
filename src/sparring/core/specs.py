"""The static description of a game: its sides, their groups, and how episodes are judged."""

from collections.abc import Collection
from dataclasses import dataclass

from sparring.core.actions import Action
from sparring.core.errors import choose
from sparring.core.spaces import Field


@dataclass(frozen=True)
class GroupSpec:
    """Agents that share spaces and sit on one array axis. Group names are unique in a game."""

    name: str
    agents: tuple[str, ...]
    observation: tuple[Field, ...]
    action: Action
    masked: bool = False
    """Whether views carry a mask of the legal actions."""

    @property
    def size(self) -> int:
        return len(self.agents)


@dataclass(frozen=True)
class SideSpec:
    """Groups that share a goal, and so a player."""

    name: str
    groups: tuple[GroupSpec, ...]
    terms: tuple[str, ...]
    """The reward terms paid to this side, in the order of their array axis."""
    shared_reward: bool = False
    """Whether every member, dead or alive, is paid the same."""
    score: str | None = None
    """The fact that scores an episode. None: the unweighted return per agent."""
    rate: bool = True
    """Whether that fact lies between 0 and 1, as a win does."""
    script: str = "random"
    """The script that plays this side when the user names no opponent."""
    secrets: tuple[int, ...] = ()
    """The elements of the state that this side hides, and that an opponent can learn to guess."""


@dataclass(frozen=True)
class GameSpec:
    name: str
    version: int
    """Raised whenever the rules or observations change, which invalidates stored policies."""
    sides: tuple[SideSpec, ...]
    """The first is the one that learns by default."""
    weights: tuple[tuple[str, float], ...]
    """Every reward term, with its default weight."""
    ends: tuple[str, ...]
    """Why an episode can end. A row's `end` is 0 while it runs, else a place here from 1."""
    cuts: tuple[str, ...] = ()
    """The ends that interrupt an episode rather than finish it. Only these bootstrap."""
    facts: tuple[str, ...] = ()
    """Measures of a whole episode, such as kills, in the order of their array axis."""
    state: Field | None = None
    """The global state that central critics may read."""
    limit: int | None = None
    """The most steps in an episode, if known."""
    symmetric: bool = False
    """Whether all sides see and act from their own point of view, so that a policy plays any."""
    turns: bool = False
    """Whether agents act one at a time."""
    rotates: bool = False
    """Whether the sides change seats from episode to episode, so that a policy learns them all."""

    @property
    def groups(self) -> tuple[GroupSpec, ...]:
        return tuple(group for side in self.sides for group in side.groups)

    def side(self, name: str | None = None) -> SideSpec:
        """The side of that name, singular or plural; by default the first."""
        if name is None:
            return self.sides[0]
        sides = {side.name: side for side in self.sides}
        return sides[side_among(name, sides)]

    def end_code(self, name: str) -> int:
        return self.ends.index(name) + 1


def side_among(name: str, sides: Collection[str]) -> str:
    plural = f"{name.lower()}s"
    return plural if plural in sides else choose("side", name, sides)
