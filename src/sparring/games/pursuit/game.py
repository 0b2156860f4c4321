"""Pursuit as a `Game`."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from sparring.core.data import Outcome, View
from sparring.core.spaces import Action, Continuous, Discrete, Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.pursuit import observe, rewards, rules, scripts
from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import EVADERS, PURSUERS, World
from sparring.games.script import Script

SCRIPTS = {
    PURSUERS: {"chase": scripts.chase, "intercept": scripts.intercept},
    EVADERS: {"flee": scripts.flee},
}


class Pursuit(eqx.Module):
    options: Options = eqx.field(static=True, default_factory=Options)

    @property
    def spec(self) -> GameSpec:
        options = self.options
        pursuers = self._group(PURSUERS, "pursuer", options.pursuers)
        evaders = self._group(EVADERS, "evader", options.evaders)
        return GameSpec(
            name="pursuit",
            version=1,
            sides=(
                SideSpec(
                    PURSUERS,
                    (pursuers,),
                    rewards.TERMS[PURSUERS],
                    shared_reward=True,
                    score="captured",
                    script="intercept",
                ),
                SideSpec(
                    EVADERS, (evaders,), rewards.TERMS[EVADERS], score="survived", script="flee"
                ),
            ),
            weights=tuple(rewards.WEIGHTS.items()),
            # The clock is a rule and is observed, so a time-out is a true end and not a cut.
            ends=("capture", "timeout"),
            facts=("captured", "survived"),
            state=Field((observe.state_width(options),)),
            limit=options.max_steps,
        )

    def reset(self, key: PRNGKeyArray) -> World:
        return rules.reset(self.options, key)

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        after = rules.step(self.options, world, actions)
        captured = ~after.evaders.alive.any()
        timed_out = ~captured & (after.time >= self.options.max_steps)
        code = self.spec.end_code
        return after, Outcome(
            terms=rewards.terms(self.options, world, after, timed_out),
            end=jnp.where(captured, code("capture"), timed_out * code("timeout")),
            facts={"captured": captured, "survived": ~captured},
        )

    def observe(self, world: World) -> tuple[dict[str, View], Array]:
        def view(group: str, alive: Array) -> View:
            obs = {"observation": observe.observe(self.options, world, group)}
            return View(obs, mask=None, alive=alive, acts=alive)

        views = {
            PURSUERS: view(PURSUERS, world.pursuers.alive),
            EVADERS: view(EVADERS, world.evaders.alive),
        }
        return views, observe.state(self.options, world)

    def scripts(self, group: str) -> dict[str, Script]:
        return {name: Script(self, rule) for name, rule in SCRIPTS[group].items()}

    def _group(self, name: str, member: str, count: int) -> GroupSpec:
        action: Action = Continuous(low=(-1.0, -1.0), high=(1.0, 1.0), shape=(2,))
        if self.options.actions == "discrete":
            action = Discrete(self.options.directions)
        agents = tuple(f"{member}_{index}" for index in range(count))
        return GroupSpec(name, agents, (Field((observe.width(self.options, name),)),), action)
