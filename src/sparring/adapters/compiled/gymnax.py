"""A gymnax environment as a compiled game."""

import dataclasses
import importlib
import inspect
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from sparring.adapters.compiled.crossing import action_space, carried, native
from sparring.adapters.host import sides, spaces
from sparring.adapters.host.gymnasium import AGENT
from sparring.core.data import Outcome, Tree, View
from sparring.core.errors import SparringError, choose
from sparring.core.protocols import Policy
from sparring.core.specs import GameSpec, GroupSpec


@dataclasses.dataclass(frozen=True, eq=False)
class Rules:
    """Hashed by identity, since parameters may hold arrays."""

    env: Any
    params: Any


class World(NamedTuple):
    inner: Tree
    obs: dict[str, Array]
    over: Array


class GymnaxGame(eqx.Module):
    rules: Rules = eqx.field(static=True)
    described: GameSpec = eqx.field(static=True)

    def __init__(self, made: Any, name: str) -> None:
        """`made` is an environment, or the pair of one and its parameters."""
        env, params = made if isinstance(made, tuple) else (made, made.default_params)
        if not hasattr(env, "is_truncated"):
            raise SparringError(
                "This gymnax does not tell a time limit from a true end: "
                'python -m pip install "gymnax>=1.1"'
            )
        convert = importlib.import_module("gymnax.environments.spaces").gymnax_space_to_gym_space
        fields = spaces.fields(convert(env.observation_space(params)))
        group = GroupSpec("", (), fields, action_space(env.action_space(params)))
        self.rules = Rules(env, params)
        self.described = sides.outside_spec(
            name, {AGENT: group}, None, int(params.max_steps_in_episode)
        )
        jax.eval_shape(self.reset, jax.eval_shape(jax.random.key, 0))

    @property
    def spec(self) -> GameSpec:
        return self.described

    def reset(self, key: PRNGKeyArray) -> World:
        obs, inner = self.rules.env.reset_env(key, self.rules.params)
        return World(carried(inner), self._fields(obs), jnp.bool(False))

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        env, params = self.rules.env, self.rules.params
        action = native(self.spec.groups[0].action, actions[AGENT][0])
        # Unlike `step`, this does not reset, so the final observation is not lost.
        obs, inner, reward, over, _ = env.step_env(key, world.inner, action, params)
        over, cut = (jnp.reshape(flag, ()) for flag in (over, env.is_truncated(inner, params)))
        end = jnp.where(over, sides.TERMINATED, cut * sides.TIMEOUT)
        following = World(carried(inner, world.inner), self._fields(obs), over.astype(bool))
        return following, Outcome({AGENT: {"env": jnp.reshape(reward, 1)}}, end, {})

    def observe(self, world: World) -> tuple[dict[str, View], None]:
        alive = ~world.over[None]
        return {AGENT: View(world.obs, None, alive, alive)}, None

    def scripts(self, group: str) -> dict[str, Policy]:
        return {}

    def _fields(self, obs: Tree) -> dict[str, Array]:
        return {
            field.name: jnp.asarray(field.read(obs), field.dtype).reshape(1, *field.shape)
            for field in self.spec.groups[0].observation
        }


def make(name: str, /, **options: Any) -> tuple[Any, Any]:
    """A registered environment. An option is one of its parameters, or else its constructor's."""
    gymnax = importlib.import_module("gymnax")
    name = choose("gymnax game", name, gymnax.registered_envs)
    env, params = gymnax.make(name)
    takes = list(inspect.signature(type(env)).parameters)
    known = [f"game.{key}" for key in (*takes, *vars(params))]
    options = {choose("setting", f"game.{k}", known)[5:]: value for k, value in options.items()}
    if built := {key: value for key, value in options.items() if key in takes}:
        env, params = gymnax.make(name, **built)
    return env, params.replace(**{key: options[key] for key in options if key not in built})


def speaks_gymnax(made: Any) -> bool:
    env = made[0] if isinstance(made, tuple) and len(made) == 2 else made
    return hasattr(env, "step_env") and hasattr(env, "default_params")
