"""A PettingZoo environment, parallel or turn-based, as one copy of a game."""

import dataclasses
from collections.abc import Collection
from typing import Any

from pettingzoo import AECEnv, ParallelEnv

from sparring.adapters.host.roster import Roster, describe
from sparring.adapters.host.sides import TERMINATED, TIMEOUT
from sparring.adapters.host.slot import Chosen
from sparring.core.data import Row
from sparring.core.errors import SparringError
from sparring.core.spaces import find_mask
from sparring.core.specs import GameSpec


class ParallelCopy:
    def __init__(self, env: ParallelEnv, spec: GameSpec, row: Row, index: int) -> None:
        self.env, self.roster = env, Roster(env, spec, row, index)
        self.playing: list[Any] = []

    @staticmethod
    def describe(env: ParallelEnv, name: str, seed: int) -> GameSpec:
        observations, infos = env.reset(seed=seed)
        return describe(env, name, {agent: observations[agent] for agent in env.agents}, infos)

    def reset(self, seed: int) -> None:
        observations, infos = self.env.reset(seed=seed)
        self.playing = list(self.env.agents)
        self.roster.begin(seed)
        self._show(observations, infos, self.playing, cut=())

    def step(self, actions: Chosen) -> int:
        chosen = {agent: self.roster[agent].action(actions) for agent in self.playing}
        observations, rewards, terminated, truncated, infos = self.env.step(chosen)
        for agent, reward in rewards.items():
            if slot := self.roster.slots.get(str(agent)):
                slot.reward[:] = reward
        cut = {
            agent for agent in self.playing if truncated.get(agent) and not terminated.get(agent)
        }
        self.playing = [
            agent
            for agent in self.env.agents
            if not (terminated.get(agent) or truncated.get(agent))
        ]
        # The dead are shown only at a true end, where no critic reads them.
        shown = [*self.playing, *cut] or [agent for agent in chosen if agent in observations]
        self._show(observations, infos, shown, cut)
        if self.playing:
            return 0
        return TIMEOUT if cut else TERMINATED

    def _show(self, observations: dict, infos: dict, agents: list, cut: Collection[Any]) -> None:
        playing, shown = set(self.playing), set()
        for agent in agents:
            shown.add(slot := self.roster[agent])
            slot.mark(agent in playing, agent in cut)
            slot.show(observations[agent], find_mask(observations[agent], infos.get(agent)))
        for slot in self.roster.slots.values():
            if slot not in shown:
                slot.hide()
        self.roster.close_row(over=not self.playing)


class TurnCopy:
    """A step is one move. Those who wait keep what they last saw, and are paid on their turn."""

    def __init__(self, env: AECEnv, spec: GameSpec, row: Row, index: int) -> None:
        self.env, self.roster = env, Roster(env, spec, row, index)

    @staticmethod
    def describe(env: AECEnv, name: str, seed: int) -> GameSpec:
        env.reset(seed=seed)
        agent, (observation, *_, info) = env.agent_selection, env.last()
        spec = describe(env, name, {agent: observation}, {agent: info})
        return dataclasses.replace(spec, turns=True)

    def reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self.roster.begin(seed)
        self._settle()

    def step(self, actions: Chosen) -> int:
        self.env.step(self.roster[self.env.agent_selection].action(actions))
        return self._settle()

    def _settle(self) -> int:
        """Let the finished agents take their last rewards and leave, up to the next move."""
        env, end = self.env, TERMINATED
        for slot in self.roster.slots.values():
            slot.mark(acts=False)
        for agent in env.agents:
            self.roster[agent].alive[0] = True
        while env.agents:
            agent, (observation, reward, terminated, truncated, info) = (
                env.agent_selection,
                env.last(),
            )
            slot, acts = self.roster[agent], not (terminated or truncated)
            slot.reward[:] = reward
            slot.mark(acts, cut=truncated and not terminated)
            if observation is not None:
                slot.show(observation, find_mask(observation, info))
            if acts:
                break
            end = TIMEOUT if slot.cut[0] else end
            env.step(None)
            if agent in env.agents:
                raise SparringError(
                    f"{agent!r} is finished, but stays in env.agents after step(None). "
                    "In step, call self._was_dead_step(action) for a finished agent."
                )
        self.roster.close_row(over=not env.agents)
        return 0 if env.agents else end
