"""From the name of an outside game to something that can be played."""

import functools
import inspect
import re
from pathlib import Path
from typing import Any

import gymnasium

from sparring.adapters.compiled import gymnax, jaxmarl
from sparring.adapters.host import atari
from sparring.adapters.host.batch import HostGame
from sparring.adapters.host.making import MAKERS, UNNAMED, Recipe
from sparring.adapters.host.making import Factory as Factory
from sparring.adapters.host.opening import open_host
from sparring.adapters.host.workers import Hosting
from sparring.core import user_code
from sparring.core.errors import choose, failing_as
from sparring.core.protocols import Game

Playable = Game | HostGame

_COMPILED: dict[str, Factory] = {"gymnax": gymnax.make, "jaxmarl": jaxmarl.make}
_SAFE = (*MAKERS, *_COMPILED)


def is_outside(name: str) -> bool:
    return ":" in name or name.lower().endswith(".py")


def runs_code(name: str) -> bool:
    """Whether opening this game imports a module that its name chooses."""
    listed = re.fullmatch(rf"({'|'.join(_SAFE)}):[^:]*", name) or atari.is_atari(name)
    return is_outside(name) and not listed


def canonical(name: str) -> str:
    """An outside game's name as it is stored: in its listed letter case, with a full path."""
    source, _, rest = name.partition(":")
    if user_code.names_code(name):
        return user_code.pinned(name)
    if name.startswith(UNNAMED):
        return name
    source = choose("kind of game", f"{source}:", [f"{kind}:" for kind in (*_SAFE, "pettingzoo")])
    if atari.is_atari(source + rest):
        return atari.canonical(source + rest)
    if source == "gym:" and ":" not in rest:
        return choose("game", source + rest, [source + known for known in gymnasium.registry])
    return source + rest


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


def open_outside(
    name: str, options: dict[str, Any], factory: Factory | None, hosting: Hosting
) -> Playable:
    """Make one copy with `options` as keyword arguments, and see what it is."""
    if factory is None and atari.is_atari(name):
        return atari.open_game(name, options)
    source, _, rest = name.partition(":")
    if source in _COMPILED:
        factory = functools.partial(_COMPILED[source], rest)
    recipe = Recipe(name, options, factory)
    env = recipe.make()
    if isinstance(env, Game):
        return env
    kind: Factory
    if jaxmarl.speaks_jaxmarl(env):
        kind = jaxmarl.JaxMarlGame
    elif gymnax.speaks_gymnax(env):
        kind = gymnax.GymnaxGame
    else:
        return open_host(recipe, env, hosting)
    with failing_as(f"{name} failed in its first reset"):
        return kind(env, recipe.portable)
