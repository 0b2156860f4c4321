"""A PettingZoo parallel environment as one copy of a game."""

from collections.abc import Collection
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from sparring.adapters.host import spaces
from sparring.adapters.host.slot import Slot
from sparring.core.data import Row
from sparring.core.errors import SparringError
from sparring.core.spaces import MASK, Field, find_mask
from sparring.core.specs import GameSpec, GroupSpec


class PettingZooCopy:
    def __init__(self, env: ParallelEnv, spec: GameSpec, row: Row, index: int) -> None:
        self.env = env
        self.state = None if row.state is None else row.state[index : index + 1]
        ids = {str(agent): agent for agent in env.possible_agents}
        self.slots: dict[Any, Slot] = {}
        self.places: dict[Any, tuple[str, int]] = {}
        for group in spec.groups:
            for member, name in enumerate(group.agents):
                self.slots[ids[name]] = Slot(row, group, index, member)
                self.places[ids[name]] = group.name, index * group.size + member
        self.playing: list[Any] = []

    @staticmethod
    def describe(env: ParallelEnv, name: str, seed: int) -> GameSpec:
        observations, infos = env.reset(seed=seed)
        if not hasattr(env, "possible_agents"):
            raise SparringError(f"{name} must list every agent that can appear in possible_agents.")
        kinds = {}
        informs = any(MASK in infos.get(agent, {}) for agent in env.agents)
        for agent in env.possible_agents:
            space = env.observation_space(agent)
            fields = spaces.fields(space)
            masked = informs or MASK in getattr(space, "spaces", ())
            if agent in env.agents:
                masked = find_mask(observations[agent], infos.get(agent)) is not None
                for field in fields:
                    field.checked(observations[agent])
            kinds[str(agent)] = GroupSpec(
                "", (), fields, spaces.action(env.action_space(agent)), masked
            )
        return spaces.outside_spec(name, spaces.grouped(kinds), _state_field(env), None)

    def reset(self, seed: int) -> None:
        observations, infos = self.env.reset(seed=seed)
        self.playing = list(self.env.agents)
        self._show(observations, infos, cut=())

    def step(self, actions: dict[str, list[Any]]) -> int:
        places = ((agent, self.places[agent]) for agent in self.playing)
        chosen = {agent: actions[group][place] for agent, (group, place) in places}
        observations, rewards, terminated, truncated, infos = self.env.step(chosen)
        for agent, slot in self.slots.items():
            slot.reward[:] = rewards.get(agent, 0)
        cut = [
            agent for agent in self.playing if truncated.get(agent) and not terminated.get(agent)
        ]
        self.playing = [
            agent
            for agent in self.env.agents
            if not (terminated.get(agent) or truncated.get(agent))
        ]
        self._show(observations, infos, cut)
        if self.playing:
            return 0
        return spaces.TIMEOUT if cut else spaces.TERMINATED

    def _show(self, observations: dict, infos: dict, cut: Collection[Any]) -> None:
        for agent, slot in self.slots.items():
            acts = agent in self.playing
            slot.mark(acts, agent in cut)
            if acts or agent in observations:
                slot.show(observations[agent], find_mask(observations[agent], infos.get(agent)))
            else:
                slot.hide()
        if self.state is not None:
            self.state[0] = self.env.state()


def _state_field(env: ParallelEnv) -> Field | None:
    # Every environment has the method, so only calling it tells whether there is a state.
    try:
        state = env.state()
    except NotImplementedError:
        return None
    return Field(state.shape) if isinstance(state, np.ndarray) else None
