"""`load`, and the agent that it gives."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparring.adapters.host import crowd
from sparring.adapters.host.atari import is_atari
from sparring.adapters.host.console import as_frame
from sparring.adapters.sources import Factory
from sparring.api.arguments import PlayerName, plain_file_errors
from sparring.core.actions import Compound, flat_mask, has_move
from sparring.core.data import View
from sparring.core.errors import SparringError, unknown
from sparring.core.protocols import Policy
from sparring.core.spaces import find_mask
from sparring.core.specs import GroupSpec
from sparring.engine.decider import Decider
from sparring.nets.acting import blank_memory, greedy
from sparring.runs.fixture import line_up
from sparring.runs.players import find_player


class Agent:
    """Plays one episode at a time, in an environment's own observations and actions."""

    def __init__(
        self,
        policies: dict[str, Policy],
        groups: tuple[GroupSpec, ...],
        seed: int,
        atari: bool = False,
    ) -> None:
        self.groups, self._atari = groups, atari
        self.agents = [agent for group in groups for agent in group.agents]
        self._decide = Decider(policies, np.array([seed, 0], np.int32))
        self._blank = blank_memory(policies, 1)
        # Compiling takes a while and reads the disk, so it is done before any game's clock runs.
        self._decide.actions(
            self._blank, {group.name: _view(group, {}, {}, {}) for group in groups}
        )
        self.reset()

    def reset(self) -> None:
        """Forget the episode so far. Call it whenever a new one starts."""
        self._memory = self._blank

    def predict(self, obs: Any, mask: Any = None) -> Any:
        """An action for an observation. Teams take and give dicts by agent name.

        Agents that a dict leaves out do not act. `mask` marks the legal actions, unless the
        observation holds them as `action_mask`.
        """
        if self._atari:
            obs = as_frame(obs, self.groups[0].observation[0].shape)
        if len(self.agents) > 1 and isinstance(obs, tuple | list):
            return self._in_order(obs, mask)
        alone = len(self.agents) == 1 and not _is_keyed(obs, self.agents[0], self.groups[0])
        if alone:
            obs, mask = {self.agents[0]: obs}, {self.agents[0]: mask}
        if not isinstance(obs, Mapping) or not isinstance(mask, Mapping | None):
            raise SparringError(f"A team takes dicts by agent name: {', '.join(self.agents)}.")
        keys = {str(key): key for key in obs}
        if keys and not keys.keys() & self.agents:
            raise unknown("agent", next(iter(keys)), self.agents)
        views = {group.name: _view(group, keys, obs, mask or {}) for group in self.groups}
        self._memory, chosen = self._decide.actions(self._memory, views)
        actions = {
            keys[agent]: action
            for group in self.groups
            for agent, action in zip(
                group.agents, group.action.to_env(chosen[group.name][0]), strict=True
            )
            if agent in keys
        }
        return actions[self.agents[0]] if alone else actions

    def _in_order(self, obs: Sequence, mask: Sequence | None) -> tuple:
        """For a Gymnasium environment with several agents, whose tuples are in that order."""
        names = crowd.names(len(obs))
        if set(names) != set(self.agents):
            raise SparringError(f"A team takes dicts by agent name: {', '.join(self.agents)}.")
        masks = None if mask is None else dict(zip(names, mask, strict=False))
        actions = self.predict(dict(zip(names, obs, strict=True)), masks)
        return tuple(actions[name] for name in names)


@plain_file_errors()
def load(
    player: PlayerName,
    *,
    game: str | Factory | None = None,
    side: str | None = None,
    sample: bool = False,
    seed: int = 0,
) -> Agent:
    """A player as an agent, greedy unless `sample`. A trained one needs no `game`."""
    found = find_player(player)
    team = line_up(found, game, side)
    if any(policy.omniscient for policy in team.policies.values()):
        raise SparringError(
            f"{found.name} reads the game's whole state, which an observation does not hold. "
            "Use it with evaluate, or as against=... of make_gymnasium or make_pettingzoo."
        )
    policies = team.policies if sample else greedy(team.policies)
    return Agent(policies, team.groups, seed, is_atari(team.game))


def _is_keyed(obs: Any, agent: str, group: GroupSpec) -> bool:
    """Whether a lone agent's observation came in a dict by name, as PettingZoo gives it."""
    if not isinstance(obs, Mapping) or agent not in map(str, obs):
        return False
    # A field may have the agent's name, as realm's hero has. Keyed, that name comes twice.
    own_key = any(field.path[:1] == (agent,) for field in group.observation)
    return not own_key or (isinstance(obs[agent], Mapping) and agent in obs[agent])


def _view(group: GroupSpec, keys: dict[str, Any], obs: Mapping, masks: Mapping) -> View:
    shape = (1, group.size)
    arrays = {field.name: np.zeros(shape + field.shape, field.dtype) for field in group.observation}
    acts, legal = np.zeros(shape, bool), np.ones((*shape, group.action.count), bool)
    present = {at: keys[agent] for at, agent in enumerate(group.agents) if agent in keys}
    for field in group.observation:
        for member, key in present.items():
            arrays[field.name][0, member] = field.checked(obs[key])
        if not (finite := np.isfinite(arrays[field.name])).all():
            agent = group.agents[np.argwhere(~finite)[0, 1]]
            raise SparringError(f"The field {field.name!r} of {agent!r} is not finite.")
    for member, key in present.items():
        acts[0, member], agent = True, group.agents[member]
        mask = find_mask(obs[key], None) if masks.get(key) is None else masks[key]
        if mask is not None:
            legal[0, member] = _flags(group, agent, mask)
        elif group.masked:
            raise SparringError(
                f"This policy was trained with action masks: give one for {agent!r}."
            )
    if not (able := has_move(group.action, legal[0])).all():
        raise _bad_mask(group, group.agents[able.argmin()])
    return View(arrays, legal, acts, acts)


def _flags(group: GroupSpec, agent: str, mask: Any) -> np.ndarray:
    try:
        return np.asarray(flat_mask(group.action, mask), bool).reshape(group.action.count)
    except (LookupError, TypeError, ValueError) as error:
        raise _bad_mask(group, agent) from error


def _bad_mask(group: GroupSpec, agent: str) -> SparringError:
    choices = group.action.choices if isinstance(group.action, Compound) else [group.action]
    sizes = " + ".join(str(choice.count) for choice in choices)
    each = " in each part" * (len(choices) > 1)
    return SparringError(
        f"The mask of {agent!r} must have {sizes} entries, at least one legal{each}."
    )
