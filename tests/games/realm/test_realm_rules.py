"""Moves, timers, scores and rewards, worked by hand on the yard."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sparring.games.realm.deal import IDS
from sparring.maths.keys import derive
from sparring.runs.arena import open_arena

EAST, NORTH_EAST, NORTH, WEST, SOUTH, FLASH = 0, 1, 2, 4, 6, 8
DIAGONAL = 1.4 / 2**0.5


class Table:
    """Plays single steps from any position."""

    def __init__(self, name, options):
        self.game = game = open_arena(name, options, {}).game
        self.start = jax.tree.map(np.asarray, jax.jit(lambda: game.reset(derive(0)))())
        self.step = jax.jit(lambda world, action: game.step(world, {"hero": action[None]}, None))

    def play(self, *actions, chests=(3, 4, 5), **changes):
        changes = {key: np.asarray(changes[key], getattr(self.start, key).dtype) for key in changes}
        world = self.start._replace(chests=np.isin(IDS, chests), **changes)
        for action in actions:
            world, outcome = jax.tree.map(np.asarray, self.step(world, np.int32(action)))
        self.terms, self.facts = outcome.terms["hero"], outcome.facts
        self.end = (None, *self.game.spec.ends)[outcome.end]
        return world


@pytest.fixture(scope="module")
def table(yard):
    return Table("realm", yard)


@pytest.mark.parametrize(
    ("position", "action", "reached"),
    [
        ((6.5, 6.5), EAST, (7.9, 6.5)),
        ((6.5, 6.5), SOUTH, (6.5, 5.1)),
        ((6.5, 6.5), 3, (6.5 - DIAGONAL, 6.5 + DIAGONAL)),
        ((19.3, 6.5), EAST, (19.3 + 1.4 / 3, 6.5)),  # One frame, then the fence.
        ((19.9, 6.5), NORTH_EAST, (19.9, 6.5 + DIAGONAL)),  # A slide along it.
        ((0.2, 0.2), 5, (0.2, 0.2)),  # The map's corner.
        ((6.5, 12.5), FLASH + EAST, (22.5, 12.5)),  # Over the fence.
        ((11.5, 3.5), FLASH + EAST, (26, 3.5)),  # Into the block's near side,
        ((16.5, 3.5), FLASH + EAST, (34, 3.5)),  # and its far side.
        ((6.5, 6.5), FLASH + WEST, (0, 6.5)),
    ],
)
def test_a_move_ends_where_it_should(table, position, action, reached):
    assert table.play(action, position=position).position == approx(reached, abs=2e-3)


def test_flash_cools_down_for_606_steps_and_is_a_walk_meanwhile(table):
    world = table.play(FLASH + NORTH, FLASH + EAST)
    assert world.position == approx((3.9, 18.5))
    assert world.flash_wait == 605
    assert table.game.rules.mask(world).tolist() == [True] * 8 + [False] * 8
    assert table.game.rules.mask(table.play(EAST, flash_wait=1)).all()


def test_by_the_rule_of_2024_a_flash_into_a_wall_is_wasted(yard):
    table = Table("realm", yard | {"blocked_flash": "fail", "progress": "path"})
    world = table.play(FLASH + EAST, position=(11.5, 3.5))
    assert (*world.position, world.flash_wait, table.terms["flash"]) == (11.5, 3.5, 606, -1)
    assert table.play(FLASH + EAST, position=(6.5, 12.5)).position == approx((22.5, 12.5))


def test_the_buff_adds_two_fifths_for_50_steps_and_is_back_after_454(table):
    world = table.play(NORTH, position=(2.5, 9.5))
    assert (world.boost, world.buff_wait) == (50, 454)
    assert table.play(EAST, EAST, boost=1).position[0] == approx(2.5 + 1.96 + 1.4)
    assert table.play(NORTH, position=(2.5, 9.5), buff_wait=1).boost == 0


@given(st.lists(st.integers(0, 15), min_size=1, max_size=40), st.integers(0, 50))
def test_the_hero_never_enters_a_wall_and_never_walks_through_one(table, actions, boost):
    world = table.play(*actions, position=(19.5, 2.5), boost=boost, flash_wait=20)
    x, z = world.position
    assert 0 <= x < 40 and 0 <= z < 24
    assert not (int(x) == 20 and z < 18) and not (26 <= x < 34 and z < 10)
    assert x < 20 or len(actions) > 10


def test_a_chest_is_taken_within_the_radius_on_any_frame(table):
    assert table.play(EAST, position=(7.0, 2.5)).chests[3]
    assert not table.play(EAST, position=(7.2, 2.5)).chests[3]
    assert (table.terms["chest"], table.facts["chests"], table.end) == (1, 1, None)
    # The second frame is 1.99 away, and both ends of the step are more than 2 away.
    assert not table.play(EAST, position=(9.57, 4.49)).chests[3]


def test_the_score_is_150_and_a_fifth_a_step_left_and_100_a_chest(table):
    table.play(SOUTH, position=(37.5, 5.5), time=334, chests=[5])
    assert (table.end, table.facts["score"]) == ("goal", 150 + 333 + 200)
    assert (table.facts["steps_left"], table.terms["goal"], table.terms["missed"]) == (1665, 1, -1)
    # Round the fence, the walk is 27 diagonals and 13 cells: 36 steps to the edge of the goal.
    assert table.facts["path_ratio"] == approx(335 / 36)


def test_the_last_step_counts_and_a_timeout_loses_the_chests(table):
    table.play(SOUTH, position=(37.5, 5.5), time=1999, chests=[])
    assert (table.end, table.facts["score"]) == ("goal", 450)
    table.play(NORTH, position=(37.5, 5.5), time=1999, chests=[])
    assert (table.end, table.facts["score"], table.facts["chests"]) == ("timeout", 0, 3)
    assert (table.terms["timeout"], table.game.spec.cuts) == (-1, ())


def test_bumps_and_revisits_are_charged(table):
    table.play(EAST)
    assert [table.terms[term] for term in ("step", "bump", "revisit")] == [-1, 0, 0]
    table.play(EAST, WEST)
    assert (table.terms["bump"], table.terms["revisit"]) == (0, -1)
    table.play(EAST, position=(19.3, 6.5))
    assert table.terms["bump"] == -1


def test_progress_follows_the_tour_or_the_nearest_chest_by_path_or_line(table, yard):
    # Chest 4 is the nearer, but the best tour goes down to chest 3 first.
    table.play(SOUTH, position=(10.5, 14.5))
    assert table.terms["progress"] == approx(1, abs=1e-4)
    path = Table("realm", yard | {"progress": "path"})
    path.play(SOUTH, position=(10.5, 14.5))
    assert path.terms["progress"] == approx(-1, abs=1e-4)
    line = Table("realm/goal-only", yard | {"progress": "line"})
    line.play(EAST, position=(14.5, 2.5), chests=[])
    assert line.terms["progress"] == approx(1, abs=1e-4)


def test_chests_only_succeeds_at_the_last_chest_and_fails_at_the_goal(yard):
    table = Table("realm/chests-only", yard | {"progress": "path"})
    table.play(EAST, position=(7.5, 2.5), chests=[3], time=99)
    assert (table.end, table.facts["score"], table.terms["goal"]) == ("cleared", 830, 1)
    table.play(SOUTH, position=(37.5, 5.5), chests=[3])
    assert (table.end, table.facts["score"], table.terms["goal"]) == ("goal", 0, 0)


@pytest.mark.parametrize("shuffle", [False, True])
def test_chests_are_drawn_evenly_and_never_on_the_start_the_goal_or_the_buff(shuffle):
    deal = open_arena("realm", {"map_size": 32, "shuffle_ends": shuffle}, {}).game.rules.deal
    start, goal, chests = map(np.asarray, draw(deal, np.arange(2000)))
    assert (chests.sum(1) == 8).all() and (start != goal).all()
    assert not chests[np.arange(2000), [start, goal, 0 * goal]].any()
    assert len(set(zip(start, goal, strict=True))) == (15 * 14 if shuffle else 1)
    assert chests[:, 3:].mean(0) == approx(8 / (15 if shuffle else 13), abs=0.04)


@jax.jit
def draw(deal, seeds):
    return jax.vmap(lambda seed: deal.draw(derive(seed)))(seeds)
