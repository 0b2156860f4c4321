"""The algorithms, by the names that users type."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.core.protocols import Learner, Policy
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.learners.ppo import PPO, PPOSettings
from sparring.nets.actor import Actor
from sparring.nets.settings import NetSettings


@dataclass(frozen=True)
class Algorithm:
    summary: str
    settings: type
    """The frozen dataclass of the `algo.*` settings."""
    make: Callable[[GameSpec, SideSpec, Any, NetSettings], Learner]
    policy: Callable[[np.random.Generator, GroupSpec, NetSettings], Policy]
    """Makes an untrained policy, into which a policy file's arrays fit."""


def _ppo(summary: str, central: bool) -> Algorithm:
    return Algorithm(summary, PPOSettings, functools.partial(PPO, central=central), Actor)


ALGORITHMS = {
    "ppo": _ppo("Proximal policy optimisation. For a team, the same as ippo.", central=False),
    "ippo": _ppo("PPO in which each agent's critic sees what that agent sees.", central=False),
    "mappo": _ppo("PPO with one critic that sees the whole team and the state.", central=True),
}
