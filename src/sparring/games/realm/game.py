"""Realm as a `Game`."""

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
from sparring.games.realm import deal, draw, maps, rewards
from sparring.games.realm.files import CELL
from sparring.games.realm.moves import DIRECTIONS
from sparring.games.realm.observe import ABOUT_CHESTS, MODES
from sparring.games.realm.options import BUFF, Options
from sparring.games.realm.planner import Planner
from sparring.games.realm.rules import Rules, World

HERO = "hero"
WHOLE, GOAL_ONLY, CHESTS_ONLY = "realm", "realm/goal-only", "realm/chests-only"


class Realm(eqx.Module):
    rules: Rules
    progress: rewards.Progress
    name: str = eqx.field(static=True)
    observation: str = eqx.field(static=True)

    @property
    def fields(self) -> tuple[Field, ...]:
        hidden = ABOUT_CHESTS if self.name == GOAL_ONLY else ()
        return tuple(field for field in MODES[self.observation].FIELDS if field.name not in hidden)

    @property
    def spec(self) -> GameSpec:
        group = GroupSpec(HERO, (HERO,), self.fields, Discrete(2 * DIRECTIONS), masked=True)
        terms = tuple(rewards.WEIGHTS)
        return GameSpec(
            name=self.name,
            version=1,
            sides=(SideSpec(HERO, (group,), terms, score="score", rate=False, script="planner"),),
            weights=tuple(rewards.WEIGHTS.items()),
            # The clock is a rule and is observed, so a time-out is a true end and not a cut.
            ends=("goal", "timeout", "cleared")[: 3 if self.name == CHESTS_ONLY else 2],
            facts=("score", "success", "arrived", "steps_left", "chests", "path_ratio"),
            state=Field((3,)),
            limit=self.rules.max_step,
        )

    def reset(self, key: PRNGKeyArray) -> World:
        return self.rules.reset(key)

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        rules, code = self.rules, self.spec.end_code
        after = rules.step(world, actions[HERO][0])
        steps_left = rules.steps_left(after)
        won = after.arrived
        end = jnp.where(after.arrived, code("goal"), (steps_left <= 0) * code("timeout"))
        if self.name == CHESTS_ONLY:
            won = ~after.chests.any()
            end = jnp.where(won, code("cleared"), end)
        facts = {
            "score": won * rules.score(after),
            "success": won,
            "arrived": after.arrived,
            "steps_left": steps_left,
            "chests": rules.taken(after),
            "path_ratio": after.time / rules.direct_steps(after),
        }
        terms = rewards.terms(rules, self.progress, world, after, won)
        return after, Outcome({HERO: terms}, end, facts)

    def observe(self, world: World) -> tuple[dict[str, View], Array]:
        seen = MODES[self.observation].observe(self.rules, world)
        obs = {f.name: seen[f.name].astype(f.dtype).reshape(1, *f.shape) for f in self.fields}
        alive = jnp.ones(1, bool)
        view = View(obs, self.rules.mask(world)[None], alive, alive)
        return {HERO: view}, self._state(world)

    def scenery(self, world: World) -> Scenery:
        return draw.scenery(self.rules, world, HERO)

    def draw(self, world: World, last: Step | None) -> list[Shape]:
        return draw.draw(self.rules, world, last.world if last else None, HERO)

    def scripts(self, group: str) -> dict[str, Policy]:
        return {"planner": Planner(self.rules, to_goal=self.name != CHESTS_ONLY)}

    def _state(self, world: World) -> Array:
        """What a central critic also gets: the position, and the path distance to the goal."""
        atlas = self.rules.atlas
        length = atlas.path(world.layout, world.position, world.goal) / atlas.size.max()
        return jnp.append(world.position / atlas.size, length)


def make(name: str, options: Options) -> Realm:
    found = maps.load(options)
    rules = Rules(
        found.atlas,
        deal.arrange(options, found, chests=name != GOAL_ONLY),
        radius=options.trigger_radius / CELL,
        max_step=options.max_step,
        trail=min(options.trail or MODES[options.observation].TRAIL, options.max_step),
        flash=options.flash,
        strict_flash=options.blocked_flash == "fail",
        buff=options.buff and BUFF in found.ids,
    )
    if name == CHESTS_ONLY and not rules.deal.count:
        raise SparringError(f"{name} needs a chest. Set game.treasure_count or game.treasure_id.")
    return Realm(rules, rewards.progress(rules, options.progress), name, options.observation)
