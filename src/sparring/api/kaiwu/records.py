"""The records that a workflow passes about, and the starter kit's functions that make them."""

import copy
import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeVar

from sparring.games.realm.moves import DIRECTIONS

T = TypeVar("T")
Frame = SimpleNamespace


@dataclass
class ObsData:
    feature: Any = None
    legal_act: Any = None


@dataclass
class ActData:
    move_dir: Any = None
    use_talent: Any = None


@dataclass
class SampleData:
    """One step. A leading underscore means after it."""

    obs: Any = None
    _obs: Any = None
    obs_legal: Any = None
    _obs_legal: Any = None
    act: Any = None
    rew: Any = None
    ret: Any = None
    done: Any = None


def create_cls(name: str, /, **defaults: Any) -> type:
    """A record class with those attributes."""
    makers = {key: functools.partial(copy.copy, value) for key, value in defaults.items()}
    fields = [(key, Any, dataclasses.field(default_factory=make)) for key, make in makers.items()]
    return dataclasses.make_dataclass(name, fields)


def attached(target: T) -> T:
    """The platform's mark on what its other processes must find. One process needs no register."""
    return target


def observation_process(raw_obs: Any, env_info: Any = None) -> ObsData:
    return ObsData(raw_obs.starter_feature, list(raw_obs.legal_act))


def action_process(act_data: Any) -> int:
    return act_data.move_dir + DIRECTIONS * act_data.use_talent


def sample_process(list_game_data: Iterable[Any]) -> list[SampleData]:
    return [SampleData(**vars(frame)) for frame in list_game_data]
