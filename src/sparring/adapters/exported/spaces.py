"""Specs as Gymnasium's spaces. `team` puts an agent axis in front."""

from typing import Any

import numpy as np
from gymnasium import spaces

from sparring.core.actions import Compound, Discrete
from sparring.core.errors import SparringError
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec


def box(field: Field, *team: int) -> spaces.Box:
    return spaces.Box(*_bounds(field.dtype), (*team, *field.shape), np.dtype(field.dtype).type)


def observation_space(group: GroupSpec, *team: int) -> spaces.Space:
    parts: dict[str, spaces.Space] = {field.name: box(field, *team) for field in group.observation}
    return spaces.Dict(parts) if group.observation[0].path else parts.popitem()[1]


def observation(group: GroupSpec, obs: dict[str, np.ndarray], member: int | slice) -> Any:
    parts = {name: values[member].copy() for name, values in obs.items()}
    return parts if group.observation[0].path else parts.popitem()[1]


def action_space(group: GroupSpec, *team: int) -> spaces.Space:
    if isinstance(group.action, Compound):
        raise SparringError(
            f"The action of {group.name} is several choices at once, which cannot be handed out."
        )
    if not isinstance(group.action, Discrete):
        return spaces.Box(-1, 1, (*team, group.action.count))
    if team:
        return spaces.MultiDiscrete(np.full(team, group.action.count))
    return spaces.Discrete(group.action.count)


def _bounds(dtype: str) -> tuple[Any, Any]:
    if dtype == "bool":
        return 0, 1
    limits = np.finfo(dtype) if dtype.startswith("float") else np.iinfo(dtype)
    return limits.min, limits.max
