"""Makes an outside environment from its name."""

import functools
import importlib
import inspect
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from pettingzoo.utils.conversions import aec_to_parallel

from sparring.adapters.host import sides, starcraft
from sparring.core.errors import SparringError, failure, unknown
from sparring.core.specs import GameSpec
from sparring.core.user_code import find, names_code, portable

Factory = Callable[..., Any]

UNNAMED = "python:"
"""Starts the name of a factory that no file and function name can find again."""

MAKERS: dict[str, Factory] = {
    # Gymnasium's checker warns of every list of rewards, and `sparring check` says more.
    "gym": functools.partial(gymnasium.make, disable_env_checker=True),
    "smac": starcraft.make_smac,
    "smacv2": starcraft.make_smacv2,
}
_PACKAGES = {"Box2D": "box2d pygame-ce", "pygame": "pygame-ce", "ale_py": "ale-py"}
_PACKAGES |= {name: name for name in ("mpe2", "gymnax", "jaxmarl", "minigrid")}


@dataclass(frozen=True)
class Recipe:
    name: str
    options: dict[str, Any]
    """The `game.*` settings: keyword arguments, and perhaps the `sides`."""
    factory: Factory | None = None

    @property
    def portable(self) -> str:
        return portable(self.name)

    @property
    def sides(self) -> Any:
        return setting if sides.is_setting(setting := self.options.get("sides")) else None

    def likeness(self, spec: GameSpec) -> bytes:
        """Differs in a worker if the program has changed the game since importing it."""
        return repr((spec, self._definition())).encode()

    def _definition(self) -> Any:
        source, _, rest = self.name.partition(":")
        if source == "gym" and (spec := gymnasium.registry.get(rest.rpartition(":")[2])):
            return _plain((spec.entry_point, spec.kwargs, spec.max_episode_steps))
        if not names_code(self.name):
            return None
        module = inspect.getmodule(self.factory or find(self.name))
        return _plain(vars(module)) if module and not module.__package__ else None

    def make(self) -> Any:
        factory = self.factory
        options = {k: v for k, v in self.options.items() if k != "sides" or self.sides is None}
        try:
            factory = factory or _factory(self.name)
            env = factory(**options)
        except SparringError:
            raise
        except Exception as error:
            raise _explain(self.name, factory, options, error) from error
        at_once = isinstance(env, pettingzoo.AECEnv) and getattr(env, "metadata", {}).get(
            "is_parallelizable"
        )
        return aec_to_parallel(env) if at_once else env


def _plain(value: Any, depth: int = 8) -> Any:
    """The numbers, text and code within a value, without anything that has an address."""
    if isinstance(value, int | float | str):
        return value
    if inspect.isfunction(value):
        value = value.__code__.co_code.hex(), value.__code__.co_consts, value.__defaults__
    elif isinstance(value, type) and "." not in value.__module__:
        value = dict(vars(value))
    elif isinstance(value, np.ndarray):
        return zlib.crc32(value.tobytes())
    if isinstance(value, dict):
        value = [
            (key, one)
            for key, one in value.items()
            if not str(key).startswith("__") or key == "__init__"
        ]
    inside = isinstance(value, list | tuple) and depth
    return [_plain(one, depth - 1) for one in value] if inside else None


def _factory(name: str) -> Factory:
    source, _, rest = name.partition(":")
    if source in MAKERS:
        return functools.partial(MAKERS[source], rest)
    if source == "pettingzoo" and "/" in rest:
        return functools.partial(pettingzoo.make, "aec", rest)
    if source == "pettingzoo":
        module = importlib.import_module(rest)
        return getattr(module, "parallel_env", None) or module.env
    if name.startswith(UNNAMED):
        raise SparringError(
            f"This game was given as a Python function ({rest}). Give it again: game=... in "
            "Python, or --game FILE.py:FUNCTION on the command line."
        )
    return find(name)


def _explain(name: str, factory: Factory | None, options: dict, error: Exception) -> SparringError:
    for cause in (error.__cause__, error):
        if isinstance(cause, ModuleNotFoundError) and cause.name in _PACKAGES:
            packages = _PACKAGES[cause.name]
            return SparringError(f"{name} needs a package: python -m pip install {packages}")
    unexpected = re.search(r"unexpected keyword argument '(\w+)'", str(error))
    if unexpected and unexpected[1] in options and factory is not None:
        known = [f"game.{key}" for key in _parameters(name, factory)]
        if known:
            return unknown("setting", f"game.{unexpected[1]}", known)
    return failure(f"{name} could not be made", error)


def _parameters(name: str, factory: Factory) -> list[str]:
    """The keyword arguments of the class or function behind a game."""
    source, _, rest = name.partition(":")
    extra = []
    if source == "gym":
        entry: Any = gymnasium.spec(rest.rpartition(":")[2]).entry_point
        factory = entry if callable(entry) else gymnasium.envs.registration.load_env_creator(entry)
        extra = ["max_episode_steps"]
    elif source == "pettingzoo":
        factory = getattr(sys.modules.get(rest), "raw_env", factory)
    parameters = inspect.signature(factory).parameters.values()
    return [one.name for one in parameters if one.kind is not one.VAR_KEYWORD] + extra
