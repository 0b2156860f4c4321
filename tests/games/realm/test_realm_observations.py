"""What the hero sees, worked by hand on the yard."""

import jax
import numpy as np
import pytest
from pytest import approx

from sparring.games.realm.observe.kaiwu import flat
from sparring.games.realm.rules import NOWHERE
from sparring.maths.keys import derive
from sparring.runs.arena import open_arena


def seen(options, position, trail=()):
    game = open_arena("realm", options | {"progress": "path"}, {}).game
    cells = np.full((2, game.rules.trail), NOWHERE, np.int16)
    cells[:, : len(trail)] = np.reshape(trail, (-1, 2)).T

    def observe(position, trail):
        world = game.reset(derive(0))._replace(position=position, trail=trail, time=np.int32(500))
        return game.observe(world)[0]["hero"].obs

    obs = jax.jit(observe)(np.float32(position), cells)
    return {name: np.asarray(values)[0] for name, values in obs.items()}


def test_compact_gives_path_distances_and_each_actions_gain(yard):
    obs = seen(yard, (10.5, 14.5))
    assert (obs["time_left"], obs["chests_left"]) == ([0.75], [3])
    # The chests on sites 4, 3 and 5, nearest first.
    lengths = np.array([6, 12, 14 + 6 * 2**0.5])
    assert obs["chests"][:, 1] == approx(lengths / (lengths + 64))
    walks, flashes = obs["chests"][1, 6:].reshape(2, 8)
    assert (walks[2], walks[6]) == approx((-1, 1))
    assert flashes[6] == approx((12 - 2) / 64)
    assert np.flatnonzero(obs["sites"][0]).tolist() == [3, 4, 5]


def test_the_view_shows_walls_bearings_and_visits_but_nothing_out_of_sight(yard):
    obs = seen(yard | {"observation": "view"}, (37.5, 12.5), trail=[(35, 12)])
    clear = np.array([2, 11, 16, 12])
    assert obs["rays"][::4] == approx(clear / (clear + 4))
    assert obs["goal_bearing"] == approx([1, 0, -1, 10 / 26, 1])
    assert obs["chests"][:, 0].tolist() == [1, 0] and not obs["buff_bearing"].any()
    assert obs["visits"][0, [0, 4]] == approx([0, np.log(2) / 4])


def test_kaiwus_layout_is_404_values_then_four_layers(yard):
    trail = [(11, 14)] * 2 + [(10, 13)] * 7
    obs = seen(yard | {"observation": "kaiwu"}, (10.5, 14.5), trail)
    values = flat(obs)
    assert (values.shape, values.dtype, obs["image"].dtype) == ((10808,), np.float32, np.uint8)
    assert (flat({name: np.stack([obs[name]] * 2) for name in obs}) == values).all()

    assert values[:2] == approx([3000 / 64000, 2000 / 64000])
    assert np.flatnonzero(values[2:258]).tolist() == [10, 128 + 14]
    target, *slots = values[258:402].reshape(16, 9).tolist()
    assert target == slots[4 - 1] == [0, 0, 1, 0, 0, 0, 0, 0, 6 / 256]
    assert slots[5 - 1] == [1, 0, 0, 0, 0, 0, 0, 0, 26 / 256]
    assert slots[6 - 1] == [0] * 8 + [1]
    assert values[402:404].tolist() == [1, 1]

    free, goal, chests, memory = values[404:].reshape(4, 51, 51)
    assert free[25, [14, 15, 34, 35, 36]].tolist() == [0, 1, 1, 0, 1]
    assert not goal.any()
    assert (np.argwhere(chests) - 25).tolist() == [[-12, 0], [6, 0], [6, 20]]
    assert [memory[25, 26], memory[24, 25], memory.sum()] == approx([0.4, 1, 1.4])


@pytest.mark.parametrize("mode", ["compact", "view", "kaiwu"])
def test_spaces_are_the_same_on_every_map_and_skills_see_a_part_of_them(yard, mode):
    def group(name, options):
        settings = options | {"observation": mode, "progress": "path"}
        return open_arena(name, settings, {}).game.spec.groups[0]

    whole = group("realm", yard)
    assert whole == group("realm", {"map_size": 32}) == group("realm/chests-only", yard)
    fields = group("realm/goal-only", yard).observation
    assert set(fields) <= set(whole.observation)
    assert not any("chest" in field.name for field in fields)
