"""Properties of whole games, and of what the sides are shown."""

import jax
import numpy as np
import pytest

from sparring.games import play
from sparring.games.wargame import Options, hexes, make
from sparring.games.wargame.pieces import SIDES
from sparring.maths.trees import take

COPIES = 64
GAME = make(Options(map_count=8, planes=True))
begin = jax.jit(jax.vmap(play.begin, (None, 0)))
advance = jax.jit(jax.vmap(play.advance, (None, 0, 0)))


@jax.jit
def look(game, worlds):
    """Each side's view, the state, and each side's orders by script."""

    def one(world):
        scripts = {side: game.scripts(side) for side in SIDES}
        orders = {s: {n: it.rule(game, world) for n, it in scripts[s].items()} for s in SIDES}
        return *game.observe(world), orders

    return jax.vmap(one)(worlds)


def games(blue):
    """The worlds on the way, the margins, and the margin rewards of games with tactician as red."""
    episodes = begin(GAME, np.arange(COPIES, dtype=np.int32))
    worlds, margins, paid, over = [], np.zeros(COPIES), np.zeros(COPIES), np.zeros(COPIES, bool)
    rng = np.random.default_rng(0)
    while not over.all():
        views, _, orders = jax.device_get(look(GAME, episodes.world))
        for side in SIDES:
            for action in orders[side].values():
                assert np.take_along_axis(views[side].mask, action[..., None], -1).all()
        drawn = np.int32((rng.random(views["blue"].mask.shape) * views["blue"].mask).argmax(-1))
        actions = {"red": orders["red"]["tactician"], "blue": orders["blue"].get(blue, drawn)}
        episodes, outcome = jax.device_get(advance(GAME, episodes, actions))
        worlds.append(episodes.world)
        margins = np.where(over, margins, outcome.facts["red_margin"])
        paid += ~over * outcome.terms["red"]["margin"]
        over |= outcome.end > 0
    return worlds, margins, paid


@pytest.fixture(scope="module")
def worlds():
    return games("tactician")[0][5:45:4]


def same(first, second):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), first, second)


@pytest.mark.parametrize(("blue", "least"), [("rush", 0.75), ("random", 0.95)])
def test_tactician_wins_with_legal_orders_and_rewards_add_up_to_the_margin(blue, least):
    _, margins, paid = games(blue)
    assert (margins > 0).mean() >= least
    np.testing.assert_allclose(paid * 262, margins, atol=0.01)


@pytest.mark.parametrize("side", range(2))
def test_a_hidden_enemy_changes_neither_observations_nor_orders(worlds, side):
    rng, name = np.random.default_rng(0), SIDES[side]
    for world in worlds:
        hidden = (world.unseen != 0) & (np.arange(2) != side)[:, None]
        shaken = {
            key: np.where(
                hidden, rng.integers(299 if key in ("hex", "bound") else 4, size=hidden.shape), part
            )
            for key, part in world.pieces._asdict().items()
            if key != "strength"
        }
        moved = world._replace(pieces=world.pieces._replace(**jax.tree.map(np.int32, shaken)))
        (views, state, orders), other = look(GAME, world), look(GAME, moved)
        same((views[name], orders[name]), (other[0][name], other[2][name]))
        changed = np.flatnonzero((state != other[1]).any(0))
        assert set(GAME.spec.sides[1 - side].secrets) <= set(changed)
        assert not set(GAME.spec.sides[side].secrets) & set(changed)


def test_blue_sees_and_plays_the_mirror_image_as_red_does(worlds):
    for world in worlds:
        pieces = world.pieces._replace(
            hex=hexes.MIRROR[world.pieces.hex], bound=hexes.MIRROR[world.pieces.bound]
        )
        parts = pieces, hexes.MIRROR[world.last_seen], world.unseen
        flags = np.where(world.flags < 0, world.flags, 1 - world.flags)
        swapped = jax.tree.map(lambda leaf: leaf[:, ::-1], parts)
        (views, _, orders), other = (
            look(GAME, world),
            look(GAME, world._make([*world[:2], *swapped, flags])),
        )
        both = (views["red"], orders["red"]), (other[0]["blue"], other[2]["blue"])
        same(*take(jax.device_get(both), world.pieces.alive[:, 0]))


def test_the_observer_comes_first_and_unknown_pieces_are_zeros(worlds):
    world = worlds[3]
    obs = jax.device_get(look(GAME, world)[0]["red"].obs)
    known = (world.unseen[:, 1] >= 0) & world.pieces.alive[:, 1]
    assert known.any() and not known.all()
    assert (obs["pieces"][:, 0, 3:].any(-1) == known).all()
    assert (obs["pieces"][:, :, 0, 2:5] == np.eye(3) * world.pieces.alive[:, 0, :, None]).all()
    standing = obs["planes"][:, 0, ..., 0].reshape(COPIES, -1).argmax(-1)
    assert (standing == world.pieces.hex[:, 0, 0])[world.pieces.alive[:, 0, 0]].all()
    assert max(abs(obs[name]).max() for name in ("game", "self", "moves", "pieces")) < 5
