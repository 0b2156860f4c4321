"""Pursuit as a `Game`."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from sparring.core.actions import Action, Continuous, Discrete
from sparring.core.data import Outcome, View
from sparring.core.shapes import Scenery, Shape, Step
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.pursuit import draw, observe, rewards, rules, scripts, starts
from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import EVADERS, PURSUERS, World
from sparring.games.script import Script

SCRIPTS = {
    PURSUERS: {"chase": scripts.chase, "intercept": scripts.intercept},
    EVADERS: {"flee": scripts.flee},
}


class Pursuit(eqx.Module):
    options: Options = eqx.field(static=True, default_factory=Options)

    def __check_init__(self) -> None:
        starts.check(self.options)

    @property
    def spec(self) -> GameSpec:
        options, is_open = self.options, self.options.boundary == "open"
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
                    shared_reward=options.flank != "sector",
                    score="captured",
                    script="intercept",
                ),
                SideSpec(
                    EVADERS,
                    (evaders,),
                    rewards.TERMS[EVADERS],
                    score="survived",
                    script="bolt" if is_open else "flee",
                ),
            ),
            weights=tuple(rewards.weights(options).items()),
            # The clock is a rule and is observed, so a time-out is a true end and not a cut.
            ends=("capture", "timeout", "escape") if is_open else ("capture", "timeout"),
            facts=("captured", "survived", "steps_to_capture", "survival_time"),
            state=Field((observe.state_width(options),)),
            limit=options.max_steps,
        )

    def reset(self, key: PRNGKeyArray) -> World:
        return rules.begin(self.options, *starts.draw(self.options, key))

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        after = rules.step(self.options, world, actions)
        over = ~after.evaders.alive.any()
        timed_out = ~over & (after.time >= self.options.max_steps)
        code = self.spec.end_code
        end = jnp.where(over, code("capture"), timed_out * code("timeout"))
        if self.options.boundary == "open":
            escape = over & rules.escaped(self.options, after.evaders).any()
            end = jnp.where(escape, code("escape"), end)
        terms = rewards.terms(self.options, world, after, timed_out)
        return after, Outcome(terms, end, self._facts(after))

    def observe(self, world: World) -> tuple[dict[str, View], Array]:
        def view(group: str, alive: Array) -> View:
            obs = {"observation": observe.observe(self.options, world, group)}
            return View(obs, mask=None, alive=alive, acts=alive)

        views = {
            PURSUERS: view(PURSUERS, world.pursuers.alive),
            EVADERS: view(EVADERS, world.evaders.alive),
        }
        return views, observe.state(self.options, world)

    def scenery(self, world: World) -> Scenery:
        return draw.scenery(self.options, self.spec)

    def draw(self, world: World, last: Step | None) -> list[Shape]:
        return draw.draw(self.options, world)

    def scripts(self, group: str) -> dict[str, Script]:
        known = SCRIPTS[group]
        if group == EVADERS and self.options.boundary == "open":
            known = known | {"bolt": scripts.bolt}
        return {name: Script(self, rule) for name, rule in known.items()}

    def _facts(self, world: World) -> dict[str, Array]:
        evaders, caught = self.options.evaders, rules.caught(self.options, world.evaders).sum()
        # An escape counts as the whole clock, or the best escapes would look the shortest lives.
        uncaught_steps = (evaders - caught) * self.options.max_steps
        return {
            "captured": caught / evaders,
            "survived": (evaders - caught) / evaders,
            "steps_to_capture": world.capture_steps / jnp.maximum(caught, 1),
            "survival_time": (world.capture_steps + uncaught_steps) / evaders,
        }

    def _group(self, name: str, member: str, count: int) -> GroupSpec:
        words = self.options.message_size if name == PURSUERS else 0
        width = 2 + words
        action: Action = Continuous(low=(-1.0,) * width, high=(1.0,) * width, shape=(width,))
        if self.options.actions == "discrete":
            action = Discrete(self.options.directions * (1 + words))
        agents = tuple(f"{member}_{index}" for index in range(count))
        return GroupSpec(name, agents, (Field((observe.width(self.options, name),)),), action)
