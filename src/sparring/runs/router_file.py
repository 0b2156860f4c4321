"""Router files: TOML that lists skills, and when each takes control."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.core.errors import SparringError, choose
from sparring.core.ranges import NonNegative
from sparring.core.specs import GroupSpec
from sparring.engine.router import Rule
from sparring.runs import pretrained, tables
from sparring.runs.tables import Table
from sparring.runs.versions import check_format

STEP = "step"
"""The signal that counts an agent's steps."""
MAX_SKILLS = 32


@dataclass(frozen=True)
class Condition:
    signal: str = ""
    below: float | None = None
    above: float | None = None
    margin: NonNegative | None = None


@dataclass(frozen=True)
class Skill:
    player: str = ""
    when: tuple[dict[str, Any], ...] = ()
    """Conditions, of which one must hold."""


@dataclass(frozen=True)
class Contents:
    format: int = 1
    game: dict[str, Any] | None = None
    skill: tuple[dict[str, Any], ...] = ()


class RouterFile:
    """The paths in it start from its own folder, so that it can be moved along with its skills."""

    def __init__(self, path: Path) -> None:
        self.path = path
        written = tables.read(path)
        check_format(path, written.get("format", Contents.format))
        contents = tables.build(Contents, written, "router")
        skills = [tables.build(Skill, table, "skill") for table in contents.skill]
        if not 2 <= len(skills) <= MAX_SKILLS or not all(skill.player for skill in skills):
            raise SparringError(
                f"{path} must have 2 to {MAX_SKILLS} [[skill]] tables, each with a player."
            )
        if [bool(skill.when) for skill in skills] != [False] + [True] * (len(skills) - 1):
            raise SparringError(
                f"In {path}, every skill needs a `when` but the first, which plays when none holds."
            )
        self.players = [self._player(skill.player) for skill in skills]
        self.game: Table = {
            key: self._placed(value) for key, value in (contents.game or {}).items()
        }
        self.conditions = [
            (number, tables.build(Condition, table, "when"))
            for number, skill in enumerate(skills)
            for table in skill.when
        ]

    def rules(self, group: GroupSpec) -> tuple[Rule, ...]:
        return tuple(self._rule(skill, condition, group) for skill, condition in self.conditions)

    def _rule(self, skill: int, condition: Condition, group: GroupSpec) -> Rule:
        sizes = {STEP: 1} | {field.name: math.prod(field.shape) for field in group.observation}
        indexed = re.fullmatch(r"(.*)\[\s*([0-9]+)\s*\]", condition.signal.strip())
        name = choose("signal", indexed[1] if indexed else condition.signal.strip(), sizes)
        if (int(indexed[2]) >= sizes[name]) if indexed else sizes[name] > 1:
            raise SparringError(
                f"In {self.path}, name one number: {name}[0] to {name}[{sizes[name] - 1}]."
            )
        bounds = [(1, condition.below), (-1, condition.above)]
        given = [(sign, sign * bound) for sign, bound in bounds if bound is not None]
        if len(given) != 1:
            raise SparringError(f"In {self.path}, a condition has either `below` or `above`.")
        field = name if name in (field.name for field in group.observation) else None
        margin = math.inf if condition.margin is None else condition.margin
        return Rule(skill, field, int(indexed[2]) if indexed else 0, *given[0], margin)

    def _player(self, name: str) -> str:
        own = pretrained.is_pretrained(name)
        return name if own else str(self.path.parent / Path(name).expanduser())

    def _placed(self, value: Any) -> Any:
        beside = isinstance(value, str) and (self.path.parent / value).is_file()
        return str(self.path.parent / value) if beside else value
