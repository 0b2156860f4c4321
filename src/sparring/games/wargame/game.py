"""The wargame as a `Game`."""

import functools
from collections.abc import Callable

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.shapes import Scenery, Shape, Step
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.script import Script
from sparring.games.wargame import draw, hexes, maps, observe, rules, scripts
from sparring.games.wargame.board import Board
from sparring.games.wargame.knowledge import Knowledge, knowledge
from sparring.games.wargame.options import Options
from sparring.games.wargame.pieces import KINDS, SIDES
from sparring.games.wargame.rules import ACTIONS, TURNED, World

VERSION = 1
WEIGHTS = {"margin": 1.0, "win": 1.0, "approach": 0.0}
SCRIPTS = {"tactician": scripts.tactician, "rush": scripts.rush}
_BY_SIDE = ("win", "margin", "objectives", "strength")


class Wargame(eqx.Module):
    board: Board
    planes: bool = eqx.field(static=True, default=False)

    @property
    def spec(self) -> GameSpec:
        return GameSpec(
            name="wargame",
            version=VERSION,
            sides=tuple(map(self._side, SIDES, observe.SECRETS)),
            weights=tuple(WEIGHTS.items()),
            # The clock is a rule and is observed, so a time-out is a true end and not a cut.
            ends=("elimination", "timeout"),
            facts=(*(f"{side}_{fact}" for fact in _BY_SIDE for side in SIDES), "draw"),
            state=observe.STATE,
            limit=self.board.limit,
            symmetric=True,
        )

    def reset(self, key: PRNGKeyArray) -> World:
        return rules.reset(self.board, key)

    def step(
        self, world: World, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[World, Outcome]:
        turned = [jnp.asarray(TURNED[at])[actions[side]] for at, side in enumerate(SIDES)]
        after, _ = rules.step(self.board, world, jnp.stack(turned), key)
        return after, self.outcome(world, after)

    def outcome(self, world: World, after: World) -> Outcome:
        board, code = self.board, self.spec.end_code
        before, margin = (rules.margin(board, w.pieces.strength, w.flags) for w in (world, after))
        standing = after.pieces.alive.any(-1).all()
        end = jnp.where(
            standing, (after.time >= board.limit) * code("timeout"), code("elimination")
        )
        gain, result = (margin - before) / rules.widest_margin(board), (end > 0) * jnp.sign(margin)
        gaps = [hexes.distance(w.pieces.hex, board.scenario.objectives[0]) for w in (world, after)]
        approach = (gaps[0] - gaps[1]).mean(-1) / 10
        terms, facts = {}, {"draw": margin == 0}
        for at, (side, sign) in enumerate(zip(SIDES, (1, -1), strict=True)):
            terms[side] = {"margin": sign * gain, "win": sign * result, "approach": approach[at]}
            held, strength = (after.flags == at).sum(), after.pieces.strength[at].sum()
            values = sign * margin > 0, sign * margin, held, strength
            facts |= {f"{side}_{fact}": value for fact, value in zip(_BY_SIDE, values, strict=True)}
        return Outcome(terms, end, facts)

    def observe(self, world: World) -> tuple[dict[str, View], Array]:
        views = {
            side: observe.view(self.board, knowledge(world, at), at, self.planes)
            for at, side in enumerate(SIDES)
        }
        return views, observe.state(self.board, world)

    def scenery(self, world: World) -> Scenery:
        return draw.scenery(self.board, world)

    def draw(self, world: World, last: Step | None) -> list[Shape]:
        return draw.draw(self.board, world, last)

    def scripts(self, group: str) -> dict[str, Script]:
        side = SIDES.index(group)
        return {name: Script(self, _in_fog(rule, side)) for name, rule in SCRIPTS.items()}

    def _side(self, name: str, secrets: tuple[int, ...]) -> SideSpec:
        fields = (*observe.FIELDS, observe.PLANES) if self.planes else observe.FIELDS
        agents = tuple(f"{name}_{kind}" for kind in KINDS)
        return SideSpec(
            name,
            (GroupSpec(name, agents, fields, Discrete(ACTIONS), masked=True),),
            tuple(WEIGHTS),
            shared_reward=True,
            score=f"{name}_win",
            script="tactician",
            secrets=secrets,
        )


def make(options: Options) -> Wargame:
    return Wargame(maps.load(options).board, options.planes)


@functools.cache
def _in_fog(
    rule: Callable[[Board, Knowledge, int], Array], side: int
) -> Callable[[Wargame, World], Array]:
    """Cached, since a new function would be compiled anew."""
    return lambda game, world: rule(game.board, knowledge(world, side), side)
