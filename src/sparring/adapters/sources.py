"""From the name of an outside game to something that can be played."""

import functools
import importlib
import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo
from pettingzoo.utils.conversions import aec_to_parallel

from sparring.adapters import jaxmarl
from sparring.adapters.host import atari, starcraft
from sparring.adapters.host.batch import Adapter, HostGame, SerialBatch, close
from sparring.adapters.host.gymnasium import GymnasiumCopy
from sparring.adapters.host.pettingzoo import PettingZooCopy
from sparring.adapters.host.smac import SmacCopy, speaks_smac
from sparring.adapters.user_code import find_function
from sparring.core.errors import SparringError, choose, failure, unknown
from sparring.core.protocols import Game
from sparring.core.seeds import Purpose

Playable = Game | HostGame
Factory = Callable[..., Any]

UNNAMED = "python:"
"""Starts the name of a factory that no file and function name can find again."""

_PACKAGES = {
    "Box2D": "box2d pygame-ce",
    "pygame": "pygame-ce",
    "mpe2": "mpe2",
    "ale_py": "ale-py",
    "jaxmarl": "jaxmarl",
}
_MAKERS: dict[str, Factory] = {
    "gym": gymnasium.make,
    "smac": starcraft.make_smac,
    "smacv2": starcraft.make_smacv2,
    "jaxmarl": jaxmarl.make,
}


def is_outside(name: str) -> bool:
    return ":" in name or name.lower().endswith(".py")


def runs_code(name: str) -> bool:
    """Whether opening this game imports a module that its name chooses."""
    listed = re.fullmatch(rf"({'|'.join(_MAKERS)}):[^:]*", name) or atari.is_atari(name)
    return is_outside(name) and not listed


def canonical(name: str) -> str:
    """An outside game's name as it is stored: in its listed letter case, with a full path."""
    source, _, rest = name.partition(":")
    file, _, function = name.rpartition(":")
    if name.lower().endswith(".py"):
        raise SparringError(f"Name the function that makes the environment: {name}:make")
    if file.lower().endswith(".py"):
        return f"{Path(file).expanduser().resolve()}:{function}"
    if name.startswith(UNNAMED):
        return name
    source = choose("kind of game", f"{source}:", [f"{kind}:" for kind in (*_MAKERS, "pettingzoo")])
    if atari.is_atari(source + rest):
        return atari.canonical(source + rest)
    if source == "gym:" and ":" not in rest:
        return choose("game", source + rest, [source + known for known in gymnasium.registry])
    return source + rest


def portable(name: str) -> str:
    """The name without this machine's folders, for files that are handed on."""
    file, _, function = name.rpartition(":")
    return f"{Path(file).name}:{function}" if file.lower().endswith(".py") else name


def name_of(factory: Factory) -> str:
    """A function at the top of a plain module is named by its file, so that runs can find it.

    One in the main script is not: importing that would run the script again.
    """
    name = getattr(factory, "__qualname__", type(factory).__name__)
    module = inspect.getmodule(factory)
    if module and module.__name__ != "__main__" and not module.__package__:
        file = getattr(module, "__file__", None) or ""
        if file.endswith(".py") and getattr(module, name, None) is factory:
            return f"{Path(file).resolve()}:{name}"
    return UNNAMED + name


def open_outside(name: str, options: dict[str, Any], factory: Factory | None = None) -> Playable:
    """Make one copy with `options` as keyword arguments, and see what it is."""
    if factory is None and atari.is_atari(name):
        return atari.open_game(name, options)
    make = functools.partial(_make, name, factory, options)
    env = make()
    if isinstance(env, Game):
        return env
    try:
        if jaxmarl.speaks_jaxmarl(env):
            return jaxmarl.JaxMarlGame(env, portable(name))
        adapter = _adapter(name, env)
        spec = adapter.describe(env, portable(name), Purpose.TRAINING.value[0])
    except SparringError:
        raise
    except Exception as error:
        raise failure(f"{name} failed in its first reset", error) from error
    close(env)
    return HostGame(spec, make, functools.partial(SerialBatch, spec, make, adapter))


def _adapter(name: str, env: Any) -> Adapter:
    if speaks_smac(env):
        return SmacCopy
    if isinstance(env, gymnasium.Env):
        return GymnasiumCopy
    if isinstance(env, pettingzoo.ParallelEnv):
        return PettingZooCopy
    raise SparringError(
        f"{name} returned a {type(env).__name__}. It must return a single gymnasium.Env, a "
        "pettingzoo.ParallelEnv, a SMAC or JaxMARL environment, or a compiled sparring game."
    )


def _make(name: str, factory: Factory | None, options: dict[str, Any]) -> Any:
    try:
        factory = factory or _factory(name)
        env = factory(**options)
    except SparringError:
        raise
    except Exception as error:
        raise _explain(name, factory, options, error) from error
    if isinstance(env, pettingzoo.AECEnv):
        if not env.metadata.get("is_parallelizable"):
            raise SparringError(f"{name} is turn-based (AEC), which is not supported.")
        return aec_to_parallel(env)
    return env


def _factory(name: str) -> Factory:
    source, _, rest = name.partition(":")
    if source in _MAKERS:
        return functools.partial(_MAKERS[source], rest)
    if source == "pettingzoo":
        module = importlib.import_module(rest)
        return getattr(module, "parallel_env", None) or module.env
    if name.startswith(UNNAMED):
        raise SparringError(
            f"This game was given as a Python function ({rest}). Give it again: game=... in "
            "Python, or --game FILE.py:FUNCTION on the command line."
        )
    file, _, function = name.rpartition(":")
    return find_function(Path(file), function)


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
        factory = getattr(sys.modules[rest], "raw_env", factory)
    parameters = inspect.signature(factory).parameters.values()
    return [one.name for one in parameters if one.kind is not one.VAR_KEYWORD] + extra
