"""Where each named agent of one copy sits in a batch's row."""

from typing import Any

import numpy as np

from sparring.adapters.host import spaces
from sparring.adapters.host.sides import outside_spec
from sparring.adapters.host.slot import Slot
from sparring.core.data import Row
from sparring.core.errors import SparringError, notice
from sparring.core.spaces import MASK, Field, find_mask
from sparring.core.specs import GameSpec, GroupSpec

MAX_STATE = 100_000
"""A larger state is a picture of the screen, which no central critic could afford."""


class Roster:
    """In a game that `rotates`, each episode's seed decides which agents each side plays."""

    def __init__(self, env: Any, spec: GameSpec, row: Row, index: int) -> None:
        self.env, self.spec, self.index = env, spec, index
        self.state = None if row.state is None else row.state[index : index + 1]
        self.wins = row.facts[index]
        self.seats = [
            [
                Slot(row, group, index, member)
                for group in side.groups
                for member in range(group.size)
            ]
            for side in spec.sides
        ]
        self.names = [[agent for g in side.groups for agent in g.agents] for side in spec.sides]
        self.slots: dict[str, Slot] = {}
        self.earned = np.zeros(len(spec.sides))

    def __getitem__(self, agent: Any) -> Slot:
        if (slot := self.slots.get(str(agent))) is None:
            raise SparringError(
                f"{agent!r} joined {self.spec.name}, but is not in its possible_agents."
            )
        return slot

    def begin(self, seed: int) -> None:
        shift = seed % len(self.seats) if self.spec.rotates else 0
        pairs = zip(self.names[shift:] + self.names[:shift], self.seats, strict=True)
        self.slots = {
            name: slot for names, seats in pairs for name, slot in zip(names, seats, strict=True)
        }
        self.earned[:] = self.wins[:] = 0
        for slot in self.slots.values():
            slot.hide()

    def close_row(self, over: bool) -> None:
        """Add the state, and who has won."""
        if self.state is not None:
            self.state[0] = self.env.state()
        if len(self.seats) > 1:
            self.earned += [sum(slot.reward[0] for slot in own) / len(own) for own in self.seats]
            best = self.earned == self.earned.max()
            self.wins[:] = best & over & (best.sum() == 1)


def describe(env: Any, name: str, observations: dict, infos: dict) -> GameSpec:
    """A PettingZoo environment of either API as one side, from what its first agents saw."""
    informs = any(MASK in (infos.get(agent) or ()) for agent in observations)
    kinds = {}
    for agent in getattr(env, "possible_agents", None) or env.agents:
        space = env.observation_space(agent)
        fields = spaces.fields(space)
        masked = informs or MASK in getattr(space, "keys", tuple)()
        if agent in observations:
            masked = find_mask(observations[agent], infos.get(agent)) is not None
            for field in fields:
                field.checked(observations[agent])
        action = spaces.action(env.action_space(agent))
        kinds[str(agent)] = GroupSpec("", (), fields, action, masked)
    return outside_spec(name, kinds, _state_field(env), None)


def _state_field(env: Any) -> Field | None:
    # Every environment has the method, so only calling it tells whether there is a state.
    try:
        state = np.asarray(env.state())
    except NotImplementedError:
        return None
    except Exception as error:
        notice(f"The state is left out, since state() raises {type(error).__name__}: {error}")
        return None
    usable = state.dtype.kind in "biuf" and 0 < state.size <= MAX_STATE
    return Field(state.shape) if usable else None
