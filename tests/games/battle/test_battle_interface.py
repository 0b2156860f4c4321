"""SMAC's sizes, layouts, reward and ends."""

from functools import partial

import jax
import numpy as np
import pytest
from pytest import approx

from sparring.games import find, play
from sparring.games.battle import Options, maps
from sparring.games.battle.copies import NOBODY, one_copy
from sparring.games.battle.world import ATTACK, STOP

# Agents, limit, actions, observation, state, and the sum by which the reward is divided.
SIZES = {
    "3m": (3, 60, 9, 30, 48, 365),
    "8m": (8, 120, 14, 80, 168, 640),
    "25m": (25, 150, 31, 250, 950, 1575),
    "5m_vs_6m": (5, 70, 12, 55, 98, 530),
    "8m_vs_9m": (8, 120, 15, 85, 179, 695),
    "10m_vs_11m": (10, 150, 17, 105, 243, 805),
    "27m_vs_30m": (27, 180, 36, 285, 1170, 1850),
    "MMM": (10, 150, 16, 160, 290, 1015),
    "MMM2": (10, 180, 18, 176, 322, 1205),
    "2s3z": (5, 120, 11, 80, 120, 1020),
    "3s5z": (8, 150, 14, 128, 216, 1510),
    "3s5z_vs_3s6z": (8, 170, 15, 136, 230, 1670),
    "1c3s5z": (9, 180, 15, 162, 270, 1870),
    "3s_vs_3z": (3, 150, 9, 36, 54, 680),
    "3s_vs_4z": (3, 200, 10, 42, 61, 840),
    "3s_vs_5z": (3, 250, 11, 48, 68, 1000),
    "2m_vs_1z": (2, 150, 7, 16, 26, 360),
    "2s_vs_1sc": (2, 300, 7, 17, 27, 510),
    "6h_vs_8z": (6, 150, 14, 78, 140, 1480),
    "corridor": (6, 400, 30, 156, 282, 1280),
    "so_many_baneling": (7, 100, 38, 202, 397, 1480),
    "bane_vs_bane": (24, 200, 30, 336, 984, 1260),
    "2c_vs_64zg": (2, 400, 70, 332, 342, 3080),
}


def make(name):
    name, family = find(f"battle/{name}")
    return family.make(name, Options())


def starts(game, copies):
    seeds = np.arange(copies, dtype=np.int32)
    return jax.tree.map(np.array, jax.jit(jax.vmap(play.begin, (None, 0)))(game, seeds).world)


def start(game):
    return jax.tree.map(lambda leaf: leaf[0], starts(game, 1))


def look(game, world):
    views, state = jax.tree.map(np.asarray, jax.jit(game.observe)(world))
    return views["allies"], state


@pytest.mark.parametrize("name", SIZES)
def test_sizes_are_smacs(name):
    agents, limit, actions, width, state_width, full = SIZES[name]
    game = make(name)
    (group,), arena = game.spec.groups, game.arena
    views, state = jax.eval_shape(lambda: game.observe(play.begin(game, 0).world))
    assert (group.size, game.spec.limit) == (agents, limit)
    assert views["allies"].mask.shape == (agents, group.action.count) == (agents, actions)
    assert views["allies"].obs["observation"].shape == (agents, width)
    assert group.observation[0].shape == (width,)
    assert state.shape == game.spec.state.shape == (state_width,)
    enemies = [arena.units[kind] for kind in arena.kinds[arena.enemies]]
    assert sum(unit.health + unit.shield + 10 for unit in enemies) + 200 == full


def test_observation_mask_and_state_layout():
    game = make("2s3z")  # Two stalkers, then three zealots, on each side.
    world = start(game)
    world.x[:], world.y[:] = 30, 20
    world.x[[0, 1, 2, 5, 7]] = 10, 10, 10, 13, 18
    world.y[[0, 1, 2, 5, 7]] = 8.5, 9.5, 11.5, 12.5, 8.5
    world.health[[0, 1, 5]], world.shield[[0, 2, 5]] = (60, 0, 40), (8, 25, 20)
    world.cooldown[0], world.last_action[0] = 7 / 16, ATTACK
    view, state = look(game, world)
    moves, enemies, allies, own = np.split(view.obs["observation"][0], [4, 44, 76])
    enemies, allies = enemies.reshape(5, 8), allies.reshape(4, 8)

    assert view.mask[0].tolist() == [0, 1, 1, 0, 1, 1, 1, 0, 0, 0, 0]
    assert moves.tolist() == [1, 0, 1, 1]
    assert enemies[0] == approx([1, 5 / 9, 3 / 9, 4 / 9, 0.5, 0.25, 0, 1])
    assert enemies[2] == approx([0, 8 / 9, 8 / 9, 0, 1, 1, 1, 0])
    assert allies[1] == approx([1, 3 / 9, 0, 3 / 9, 1, 0.5, 0, 1])
    assert not enemies[[1, 3, 4]].any() and not allies[[0, 2, 3]].any()
    assert own == approx([0.75, 0.1, 1, 0])
    assert view.obs["observation"][2, 44:48] == approx([1, 3 / 9, 0, -3 / 9])

    assert view.mask[1].tolist() == [1] + [0] * 10
    assert not view.obs["observation"][1].any() and not view.alive[1] and not view.acts[1]

    assert state[:14] == approx([0.75, 7 / 35, -6 / 32, -7.5 / 32, 0.1, 1, 0] + [0] * 7)
    assert state[35:41] == approx([0.5, -3 / 32, -3.5 / 32, 0.25, 0, 1])
    assert np.flatnonzero(state[65:]).tolist() == [ATTACK]


def test_a_medivacs_targets_are_its_allies():
    game = make("MMM")
    view, state = look(game, start(game))
    assert view.mask[9, ATTACK:].tolist() == [True] * 9 + [False]
    assert not view.mask[:9, ATTACK:].any()
    assert state[9 * 7 + 1] == 50 / 200


def test_ends_facts_reward_and_attack_move():
    game = make("3m")
    world = starts(game, 6)
    win, loss, draw, timeout, unnoticed, noticed = range(6)
    world.x[:3], world.y[:3] = (10, 10, 10, 14, 14, 14), (14, 16, 18) * 2
    world.health[win, 3:], world.health[loss, :3] = (4, 0, 0), 0
    world.health[draw], world.target[draw, 3] = (1, 0, 0, 1, 0, 0), 0
    world.time[timeout] = 59
    world.health[4:], world.x[4:, 3], world.y[4:, 3] = (45, 0, 0, 45, 0, 0), 23, 16
    world.x[4:, 0], world.y[4:, 0] = 22.5, (22, 21.5)
    actions = np.full((6, 3), STOP, np.int32)
    actions[:3] = ATTACK
    episode = play.Episode(world, np.arange(6, dtype=np.int32), world.time)
    step = jax.jit(jax.vmap(play.advance, (None, 0, 0)))
    episode, outcome = jax.tree.map(np.asarray, step(game, episode, {"allies": actions}))

    assert [game.spec.ends[code - 1] for code in outcome.end[:4]] == list(game.spec.ends)
    assert outcome.end[4:].tolist() == [0, 0] and game.spec.cuts == ("timeout",)
    assert outcome.facts["won"].tolist() == [True] + [False] * 5
    assert outcome.facts["kills"][:4].tolist() == [3, 0, 3, 0]
    assert outcome.facts["survivors"][:4].tolist() == [3, 0, 0, 3]
    paid = {name: term * 365 / 20 for name, term in outcome.terms["allies"].items()}
    assert [paid[name][win] for name in ("damage", "kill", "win")] == approx([4, 10, 200])
    assert paid["win"][draw] == 0
    assert episode.world.target[[unnoticed, noticed], 3].tolist() == [NOBODY, 0]
    assert episode.world.x[unnoticed, 3] == approx(23 - 1.125)


@pytest.mark.parametrize(("race", "width", "state"), [("protoss", 92, 130), ("zerg", 82, 120)])
def test_smacv2_sizes(race, width, state):
    game = make(f"{race}_5_vs_5")
    views, shown = jax.eval_shape(lambda: game.observe(play.begin(game, 0).world))
    assert (views["allies"].obs["observation"].shape, shown.shape) == ((5, width), (state,))
    assert (game.spec.groups[0].observation[0].shape, game.spec.state.shape) == ((width,), (state,))


def test_random_teams_and_starts():
    game = make("terran_10_vs_11")
    world = starts(game, 2000)
    assert game.arena.types == ("marauder", "marine", "medivac")
    assert np.bincount(world.kind.ravel()) / world.kind.size == approx([0.45, 0.45, 0.1], abs=0.02)
    assert (world.kind[:, :10] == world.kind[:, 10:20]).all()
    assert (world.health == np.array([125, 45, 150])[world.kind]).all()

    reflected = np.isclose(world.x[:, :10], 32 - world.x[:, 10:20], atol=1e-2).all(1)
    assert reflected.mean() == approx(0.5, abs=0.05)
    assert (world.x[reflected, :10] < 16).all()
    x, y = world.x[~reflected] - 16, world.y[~reflected] - 16
    assert np.hypot(x, y)[:, :10].max() < 2.5
    far = np.hypot(x, y)[:, 10:].min(1) > 4
    corners = [len(set(row)) for row in (2 * (x > 0) + (y > 0))[far, 10:].tolist()]
    assert set(corners) == {1, 2, 3, 4}


def test_a_random_team_is_never_all_healers():
    squad = [{"unit": "random", "count": 2}]
    table = {"allies": squad, "enemies": squad, "mix": {"marine": 1, "medivac": 9}}
    game = type(make("3m"))("battle", maps.build(table | {"start": "reflect"}))
    assert (starts(game, 200).kind.reshape(-1, 2) == 0).any(1).all()


def test_copies_stay_apart_under_nested_and_partial_vmaps():
    def centred(values, shift):
        return values - values.mean(0) + shift

    values, shift = np.arange(24.0).reshape(2, 3, 4) ** 2, np.array([1.0, 2, 3])
    nested = jax.vmap(jax.vmap(partial(one_copy, centred)), (0, None))
    expected = values - values.mean(-1, keepdims=True) + shift[:, None]
    assert np.asarray(jax.jit(nested)(values, shift)) == approx(expected)
