"""Battle as a `Game`."""

from functools import partial

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.shapes import Scenery, Shape, Step
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.battle import draw, maps, observe, rules, scripts, starts
from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import one_copy
from sparring.games.battle.options import Options
from sparring.games.battle.world import ALLIES, World
from sparring.games.script import Script


class Battle(eqx.Module):
    name: str = eqx.field(static=True)
    arena: Arena = eqx.field(static=True)

    @property
    def spec(self) -> GameSpec:
        arena = self.arena
        group = GroupSpec(
            ALLIES,
            agents=tuple(f"ally_{index}" for index in range(arena.ally_count)),
            observation=(Field((observe.width(arena),)),),
            action=Discrete(observe.action_count(arena)),
            masked=True,
        )
        side = SideSpec(
            ALLIES, (group,), rules.TERMS, shared_reward=True, score="won", script="heuristic"
        )
        return GameSpec(
            name=self.name,
            version=1,
            sides=(side,),
            weights=tuple((term, 1.0) for term in rules.TERMS),
            ends=("win", "loss", "draw", "timeout"),
            # The clock is not observed, so running out of time interrupts a battle.
            cuts=("timeout",),
            facts=("won", "kills", "survivors"),
            state=Field((observe.state_width(arena),)),
            limit=arena.limit,
        )

    def reset(self, key: PRNGKeyArray) -> World:
        return starts.reset(self.arena, key)

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        luck = rules.draw_luck(self.arena, key)
        after, result = one_copy(partial(rules.step, self.arena), world, actions[ALLIES], luck)
        ours, theirs, code = result.allies_stand, result.enemies_stand, self.spec.end_code
        undecided = (after.time >= self.arena.limit) * code("timeout")
        end = jnp.where(
            ours,
            jnp.where(theirs, undecided, code("win")),
            jnp.where(theirs, code("loss"), code("draw")),
        )
        facts = {"won": ours & ~theirs, "kills": result.kills, "survivors": result.survivors}
        return after, Outcome({ALLIES: result.terms}, end, facts)

    def observe(self, world: World) -> tuple[dict[str, View], Array]:
        obs, mask, state = observe.observe(self.arena, world)
        alive = world.alive[self.arena.allies]
        return {ALLIES: View({"observation": obs}, mask, alive, alive)}, state

    def scenery(self, world: World) -> Scenery:
        return draw.scenery(self.arena, world)

    def draw(self, world: World, last: Step | None) -> list[Shape]:
        return draw.draw(self.arena, world, last.world if last else None)

    def scripts(self, group: str) -> dict[str, Policy]:
        return {"heuristic": scripts.Heuristic(self.arena), "kite": Script(self, _kite)}


def make(name: str, options: Options) -> Battle:
    built_in = name.partition("/")[2]
    if built_in and options.map not in (built_in, Options.map):
        raise SparringError(f"{name} names its own map. Use the game `battle` with game.map.")
    return Battle(name, maps.load(built_in or options.map))


def _kite(game: Battle, world: World) -> Array:
    return one_copy(partial(scripts.kite, game.arena), world)
