"""A JaxMARL environment as a compiled game."""

import dataclasses
import importlib
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from sparring.adapters.compiled.crossing import action_space, carried, native
from sparring.adapters.host import sides
from sparring.core.actions import Continuous
from sparring.core.data import Outcome, Tree, View
from sparring.core.errors import choose
from sparring.core.protocols import Policy
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec
from sparring.maths.keys import derive

STATE = "world_state"


class World(NamedTuple):
    inner: Tree
    obs: dict[str, Array]
    done: dict[str, Array]
    time: Array


class JaxMarlGame(eqx.Module):
    env: Any = eqx.field(static=True)
    described: GameSpec = eqx.field(static=True)

    def __init__(self, env: Any, name: str) -> None:
        self.env, self.described = env, _describe(env, name)

    @property
    def spec(self) -> GameSpec:
        return self.described

    def reset(self, key: PRNGKeyArray) -> World:
        obs, inner = self.env.reset(key)
        return World(
            carried(inner), obs, dict.fromkeys(self.env.agents, jnp.bool(False)), jnp.int32(0)
        )

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        chosen = {
            agent: native(group.action, actions[group.name][member])
            for group in self.spec.groups
            for member, agent in enumerate(group.agents)
        }
        # Unlike `step`, this does not reset, so the final observation is not lost.
        obs, inner, rewards, dones, _ = self.env.step_env(key, world.inner, chosen)
        inner = carried(inner, world.inner)
        time, facts = world.time + 1, {}
        cut = time >= getattr(self.env, "max_steps", np.iinfo(np.int32).max)
        if _is_smax(self.env):
            ours, theirs = (
                side.any() for side in jnp.split(inner.state.unit_alive, [self.env.num_allies])
            )
            cut, facts = ours & theirs, {"won": ours & ~theirs}
        end = dones["__all__"] * jnp.where(cut, sides.TIMEOUT, sides.TERMINATED)
        # Where the clock marks every agent as done, those who were alive are cut and not dead.
        by_clock = (end == sides.TIMEOUT) & (not _is_smax(self.env))
        done = {a: world.done[a] | (dones[a] & ~by_clock) for a in self.env.agents}
        terms = {
            group.name: {"env": jnp.stack([jnp.reshape(rewards[a], ()) for a in group.agents])}
            for group in self.spec.groups
        }
        return World(inner, obs, done, time), Outcome(terms, end, facts)

    def observe(self, world: World) -> tuple[dict[str, View], Array | None]:
        views = {}
        for group in self.spec.groups:
            by_agent = [world.obs, world.done]
            by_agent += [self.env.get_avail_actions(world.inner)] if group.masked else []
            obs, done, *mask = (jnp.stack([part[a] for a in group.agents]) for part in by_agent)
            seen = {"observation": obs.astype(jnp.float32)}
            views[group.name] = View(seen, mask[0].astype(bool) if mask else None, ~done, ~done)
        return views, world.obs[STATE].astype(jnp.float32) if self.spec.state else None

    def scripts(self, group: str) -> dict[str, Policy]:
        return {}


def make(name: str, /, **options: Any) -> Any:
    """A registered environment, or `smax/MAP` for SMAX against its heuristic enemy."""
    jaxmarl = importlib.import_module("jaxmarl")
    family, slash, map_name = name.partition("/")
    if family.lower() == "smax" and slash:
        maps = importlib.import_module("jaxmarl.environments.smax.smax_env").MAP_NAME_TO_SCENARIO
        scenario = maps[choose("SMAX map", map_name, maps)]
        return jaxmarl.make("HeuristicEnemySMAX", scenario=scenario, **options)
    return jaxmarl.make(choose("JaxMARL game", name, jaxmarl.registered_envs), **options)


def speaks_jaxmarl(env: Any) -> bool:
    return hasattr(env, "step_env") and hasattr(env, "agents")


def _is_smax(env: Any) -> bool:
    return hasattr(env, "get_enemy_actions")


def _describe(env: Any, name: str) -> GameSpec:
    obs, inner = jax.eval_shape(lambda: env.reset(derive(0)))
    try:
        masks = jax.eval_shape(env.get_avail_actions, inner)
    except NotImplementedError:
        masks = {}
    kinds = {}
    for agent in env.agents:
        action = action_space(env.action_space(agent))
        masked = agent in masks and not isinstance(action, Continuous)
        kinds[agent] = GroupSpec("", (), (Field(obs[agent].shape),), action, masked)
    state = Field(obs[STATE].shape) if STATE in obs else None
    # JaxMARL compares its clock before it moves it on, so an episode can run one step over.
    limit = int(env.max_steps) + 1 if hasattr(env, "max_steps") else None
    spec = sides.outside_spec(name, kinds, state, limit)
    if not _is_smax(env):
        return spec
    side = dataclasses.replace(spec.sides[0], shared_reward=True, score="won")
    return dataclasses.replace(spec, sides=(side,), facts=("won",))
