"""Sees what an outside environment is, and where its copies had best run."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from sparring.adapters.host import sides, spaces
from sparring.adapters.host.batch import Adapter, HostGame, SerialBatch, close
from sparring.adapters.host.crowd import Crowd, is_crowd
from sparring.adapters.host.gymnasium import GymnasiumCopy
from sparring.adapters.host.making import UNNAMED, Recipe
from sparring.adapters.host.pettingzoo import ParallelCopy, TurnCopy
from sparring.adapters.host.smac import SmacCopy, speaks_smac
from sparring.adapters.host.workers import Hosting, WorkerBatch
from sparring.core.actions import Discrete
from sparring.core.child import cores
from sparring.core.data import Reads, Row
from sparring.core.errors import SparringError, failing_as, notice
from sparring.core.protocols import HostBatch
from sparring.core.seeds import Purpose
from sparring.core.specs import GameSpec, GroupSpec

SEED = Purpose.TRAINING.value[0]
WORTH_WORKERS = 2e-3
"""The seconds for a step of all copies above which workers save more than their messages cost."""
TRIAL_STEPS = 300
TIMED_SECONDS = 0.03


def open_host(recipe: Recipe, env: Any, hosting: Hosting) -> HostGame:
    """`env` is a first copy, which is used up."""
    with failing_as(f"{recipe.name} failed in its first reset"):
        make, adapter, spec = _inspect(recipe, env)
    close(env)
    if adapter in (ParallelCopy, TurnCopy):
        spec = _with_sides(spec, recipe.sides, functools.partial(SerialBatch, spec, make, adapter))
    elif recipe.sides is not None:
        raise SparringError(f"game.sides needs agents with names, and {spec.name} has none.")
    spec = dataclasses.replace(spec, rotates=hosting.rotate and spec.symmetric)
    serial = functools.partial(SerialBatch, spec, make, adapter)
    step_seconds = functools.cache(functools.partial(_step_seconds, serial))

    def open_batch(copies: int, reads: Reads) -> HostBatch:
        spread = functools.partial(WorkerBatch, recipe, hosting, spec, copies, reads)
        if hosting.workers != "auto":
            return (
                spread(min(hosting.workers, copies)) if hosting.workers else serial(copies, reads)
            )
        count = min(len(cores()), copies)
        possible = count > 1 and not recipe.name.startswith(UNNAMED)
        # StarCraft II takes many seconds to start, and is slow for certain.
        if possible and (recipe.name.startswith("smac") or copies * step_seconds() > WORTH_WORKERS):
            try:
                return spread(count)
            except SparringError as error:
                notice(f"The copies of {spec.name} stay in this process. {error}")
        return serial(copies, reads)

    return HostGame(spec, make, open_batch)


def _inspect(recipe: Recipe, env: Any) -> tuple[Callable[[], Any], Adapter, GameSpec]:
    name = recipe.portable
    if isinstance(env, gymnasium.Env) and not speaks_smac(env) and is_crowd(env, SEED):
        spec = ParallelCopy.describe(Crowd(env), name, SEED)
        limit = env.spec.max_episode_steps if env.spec else None
        return lambda: Crowd(recipe.make()), ParallelCopy, dataclasses.replace(spec, limit=limit)
    adapter = _adapter(recipe.name, env)
    return recipe.make, adapter, adapter.describe(env, name, SEED)


def _adapter(name: str, env: Any) -> Adapter:
    if speaks_smac(env):
        return SmacCopy
    if isinstance(env, gymnasium.Env):
        return GymnasiumCopy
    if isinstance(env, pettingzoo.ParallelEnv):
        return ParallelCopy
    if isinstance(env, pettingzoo.AECEnv):
        return TurnCopy
    if any(kind.__module__.startswith("gym.") for kind in type(env).__mro__):
        raise SparringError(f"{name} is written for the old Gym. {spaces.CONVERSION}")
    raise SparringError(
        f"{name} returned a {type(env).__name__}. It must return a single gymnasium.Env, a "
        "PettingZoo, SMAC, gymnax or JaxMARL environment, or a compiled sparring game."
    )


def _with_sides(spec: GameSpec, setting: Any, serial: Callable[..., SerialBatch]) -> GameSpec:
    agents = [agent for group in spec.groups for agent in group.agents]
    if setting is not None:
        return sides.divided(spec, sides.as_set(agents, setting))
    teams = sides.as_named(agents, spec.turns, functools.partial(_first_pay, serial))
    if len(teams) > 1:
        told = "; ".join(", ".join(team[:3]) + ", ..." * (len(team) > 3) for team in teams.values())
        notice(f"{spec.name} is taken to have the sides {told}. game.sides changes that.")
    return sides.divided(spec, teams)


def _first_pay(serial: Callable[..., SerialBatch]) -> list[float]:
    """What each agent earns in the first episode of random play that pays anything."""
    earned: Any = 0
    for row in _random_play(serial):
        earned = earned + np.concatenate([terms.ravel() for terms in row.terms.values()])
        if row.end[0] and earned.any():
            break
    return earned.tolist() if earned.any() else []


def _step_seconds(serial: Callable[..., SerialBatch]) -> float:
    """The mean time of a row, resets included. The slowest is left out: it may be a fluke."""
    stamps: list[float] = []
    for _ in _random_play(serial):
        stamps.append(time.perf_counter())
        if len(stamps) > 2 and stamps[-1] - stamps[0] > TIMED_SECONDS:
            break
    return float(np.sort(np.diff(stamps))[:-1].mean())


def _random_play(serial: Callable[..., SerialBatch]) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    with contextlib.closing(serial(1, Reads())) as batch:
        row = batch.row
        for step in range(TRIAL_STEPS):
            actions = {g.name: _any_action(g, row.views[g.name].mask, rng) for g in batch.groups}
            yield (row := batch.step(actions, np.array([SEED + step])))


def _any_action(group: GroupSpec, mask: Any, rng: np.random.Generator) -> np.ndarray:
    """Legal choices at random, and the middle of a box."""
    space = group.action
    lots = (1 + rng.random((1, group.size, space.count))) * (1 if mask is None else mask)
    if isinstance(space, Discrete):
        return lots.argmax(-1)
    action = np.zeros((1, group.size, *space.axes), np.float32)
    for at, span in enumerate(getattr(space, "spans", ())):
        action[..., at] = lots[..., span].argmax(-1)
    return action
