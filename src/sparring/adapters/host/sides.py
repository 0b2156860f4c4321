"""Who plays with whom in an outside game: its groups, and its sides."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from sparring.core.errors import SparringError
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec

TERMINATED, TIMEOUT = 1, 2
"""The end codes of `outside_spec`."""
ONE, EACH = "one", "each"
"""Values of `game.sides`: all agents play together, or each for itself."""
Teams = dict[str, list[str]]
"""The agents of each side."""

_RIVALS = re.compile("adversar|predator|pursuer|hunter|chaser|seeker|attacker|enemy|opponent|^eve$")
_CAMPS = re.compile(r"(red|blue|green|yellow|black|white|first|second|team_?[a-z0-9]+)(?![a-z])")


def outside_spec(
    name: str, kinds: dict[str, GroupSpec], state: Field | None, limit: int | None
) -> GameSpec:
    """One side, paid one term: the environment's own reward. `kinds` are by agent."""
    return GameSpec(
        name=name,
        version=0,
        sides=_sides(kinds, {"agents": list(kinds)}),
        weights=(("env", 1.0),),
        ends=("terminated", "timeout"),
        cuts=("timeout",),
        state=state,
        limit=limit,
    )


def divided(spec: GameSpec, teams: Teams) -> GameSpec:
    """The game with those sides. A side wins an episode in which it earns the most per agent."""
    if len(teams) == 1:
        return spec
    kinds = {
        agent: dataclasses.replace(group, name="", agents=())
        for group in spec.groups
        for agent in group.agents
    }
    sides = _sides(kinds, teams)
    shapes = {tuple((kinds[g.agents[0]], g.size) for g in side.groups) for side in sides}
    facts = tuple(f"{side.name}_win" for side in sides)
    return dataclasses.replace(spec, sides=sides, facts=facts, symmetric=len(shapes) == 1)


def is_setting(value: Any) -> bool:
    """Whether a value of `game.sides` is meant for us, and not for the environment."""
    return isinstance(value, Mapping) or str(value).lower() in (ONE, EACH)


def as_set(agents: Sequence[str], setting: Any) -> Teams:
    """The sides that `game.sides` asks for."""
    if not isinstance(setting, Mapping):
        return _each(agents) if setting.lower() == EACH else {"agents": list(agents)}
    teams = {}
    for side, wanted in setting.items():
        patterns = [str(one) for one in (wanted if isinstance(wanted, list | tuple) else [wanted])]
        teams[side] = [a for a in agents if any(a == p or fnmatchcase(a, p) for p in patterns)]
        if side != _plain(side):
            raise SparringError(f"The side {side!r} must be named in letters, digits and _.")
        if not teams[side]:
            raise SparringError(f"game.sides.{side} matches none of {', '.join(agents)}.")
    for agent in agents:
        if (count := sum(agent in team for team in teams.values())) != 1:
            raise SparringError(f"game.sides puts {agent!r} on {count} sides, and not on one.")
    return teams


def as_named(agents: Sequence[str], turns: bool, first_pay: Callable[[], list[float]]) -> Teams:
    """The sides that the agents' names suggest.

    Names such as `player_1` are given to rivals and partners alike, so there the first rewards
    of random play decide.
    """
    stems = [_stem(agent).lower() for agent in agents]
    rivals = [bool(_RIVALS.search(stem)) for stem in stems]
    if 0 < sum(rivals) < len(agents):
        names = dict(zip(rivals, stems, strict=True))
        return _gathered(agents, [_plain(names[rival]) for rival in rivals])
    camps = [_CAMPS.match(agent.lower()) for agent in agents]
    if all(camps):
        return _gathered(agents, [camp[1] for camp in camps if camp])
    if len(agents) > 1 and (turns or set(stems) == {"player"}):
        pay = first_pay()
        opposed = len(set(pay)) != 1 if turns else bool(pay) and sum(pay) == 0
        return as_set(agents, EACH if opposed else ONE)
    return as_set(agents, ONE)


def _each(agents: Sequence[str]) -> Teams:
    teams = _gathered(agents, [_plain(agent) for agent in agents])
    for side, team in teams.items():
        if len(team) > 1:
            raise SparringError(
                f"{team[0]!r} and {team[1]!r} would both be the side {side}. Name the sides "
                "with game.sides.NAME=AGENT."
            )
    return teams


def _gathered(agents: Sequence[str], sides: list[str]) -> Teams:
    return {
        side: [a for a, its in zip(agents, sides, strict=True) if its == side] for side in sides
    }


def _sides(kinds: dict[str, GroupSpec], teams: Teams) -> tuple[SideSpec, ...]:
    """A side's agents of the same kind form a group, named by their stem if no other has it."""
    members: dict[tuple[str, GroupSpec], list[str]] = {}
    for side, agents in teams.items():
        for agent in agents:
            members.setdefault((side, kinds[agent]), []).append(agent)
    stems = [_stem(agents[0]) for agents in members.values()]
    distinct = all(stems) and len(set(stems)) == len(stems)
    groups: dict[str, list[GroupSpec]] = {side: [] for side in teams}
    for stem, ((side, kind), agents) in zip(stems, members.items(), strict=True):
        name = stem if distinct else agents[0]
        groups[side].append(dataclasses.replace(kind, name=name, agents=tuple(agents)))
    return tuple(SideSpec(side, tuple(own), terms=("env",)) for side, own in groups.items())


def _stem(agent: str) -> str:
    return agent.rstrip("_0123456789")


def _plain(name: str) -> str:
    """A side's name is also that of a folder."""
    return re.sub(r"\W", "_", name) or "agents"
