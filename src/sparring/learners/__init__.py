"""The algorithms, by the names that users type."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from sparring.core import user_code
from sparring.core.actions import Action, Continuous, Discrete
from sparring.core.errors import SparringError, choose
from sparring.core.protocols import Learner, Policy
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.learners.clone import Clone, CloneSettings
from sparring.learners.ddpg import DDPG, DDPGSettings, TD3Settings
from sparring.learners.ppo import PPO, PPOSettings
from sparring.learners.q import QLearner
from sparring.learners.q import settings as q
from sparring.nets.actor import Actor
from sparring.nets.chooser import Chooser, QNetSettings
from sparring.nets.driver import Driver
from sparring.nets.settings import NetSettings

CLONE = "clone"
"""The algorithm that learns from a dataset and not from rewards."""


@dataclass(frozen=True)
class Algorithm:
    summary: str
    settings: type
    """The frozen dataclass of the `algo.*` settings. Its `recipe` puts them in words."""
    net: type[NetSettings]
    make: Callable[[GameSpec, SideSpec, Any, Any], Learner]
    policy: Callable[[np.random.Generator, GroupSpec, Any], Policy]
    """Makes an untrained policy, into which a policy file's arrays fit."""
    actions: tuple[type, ...]
    presets: str = ""
    """For a user's own algorithm: the built-in one whose preset layers it takes."""

    def continues(self, parent: "Algorithm") -> bool:
        """Whether it can start from the parent's policy. Q learning can take an actor's encoder."""
        return parent.policy is self.policy or (self.policy, parent.policy) == (Chooser, Actor)

    def fits(self, side: SideSpec) -> bool:
        return all(isinstance(group.action, self.actions) for group in side.groups)


def _ppo(summary: str, central: bool) -> Algorithm:
    make = functools.partial(PPO, central=central)
    return Algorithm(summary, PPOSettings, NetSettings, make, Actor, get_args(Action))


def _q(summary: str, settings: type) -> Algorithm:
    return Algorithm(summary, settings, QNetSettings, QLearner, Chooser, (Discrete,))


def _ddpg(summary: str, settings: type, central: bool) -> Algorithm:
    make = functools.partial(DDPG, central=central)
    return Algorithm(summary, settings, NetSettings, make, Driver, (Discrete, Continuous))


ALGORITHMS = {
    "ppo": _ppo("Proximal policy optimisation. For a team, the same as ippo.", central=False),
    "ippo": _ppo("PPO in which each agent's critic sees what that agent sees.", central=False),
    "mappo": _ppo("PPO with one critic that sees the whole team and the state.", central=True),
    "a2c": _ppo("PPO with one gradient step a round, which leaves nothing to clip.", central=False),
    "reinforce": _ppo("a2c on Monte Carlo returns, with the critic as a baseline.", central=False),
    "dqn": _q("Deep Q learning. For a team, the same as iql.", q.QSettings),
    "iql": _q("Q learning in which each agent learns for itself.", q.QSettings),
    "vdn": _q("Q learning of a team's value as the sum of its agents'.", q.VDNSettings),
    "qmix": _q("The team's value is a monotonic mix, made from the state.", q.QMIXSettings),
    "qplex": _q("A dueling mix that can fit any consistent joint value.", q.QPLEXSettings),
    "qtran": _q("A free joint value, tied to the agents' by two constraints.", q.QTRANSettings),
    "ddpg": _ddpg("A deterministic actor that climbs its own critic.", DDPGSettings, False),
    "td3": _ddpg("DDPG with twin critics, a delayed actor and smoothing.", TD3Settings, False),
    "maddpg": _ddpg("DDPG with critics that see every agent of every side.", DDPGSettings, True),
    "matd3": _ddpg("TD3 with critics that see every agent of every side.", TD3Settings, True),
    CLONE: Algorithm(
        "Behaviour cloning, for `sparring clone`.",
        CloneSettings,
        NetSettings,
        Clone,
        Actor,
        get_args(Action),
    ),
}


def algorithm_name(name: str) -> str:
    """As a run stores it: in its listed letter case, or as `FILE.py:NAME` with a full path."""
    return (
        user_code.pinned(name)
        if user_code.names_code(name)
        else choose("algorithm", name, ALGORITHMS)
    )


def find_algorithm(name: str) -> Algorithm:
    if not user_code.names_code(name):
        return ALGORITHMS[algorithm_name(name)]
    if not isinstance(found := user_code.find(name), Algorithm):
        raise SparringError(f"{name} must be a sparring.learners.Algorithm.")
    return found


def preset_name(name: str) -> str:
    return find_algorithm(name).presets or name


def variant(of: str, **changes: Any) -> Algorithm:
    """A built-in algorithm with other parts, such as `settings` or `net`, and the same presets."""
    return dataclasses.replace(find_algorithm(of), presets=algorithm_name(of), **changes)
