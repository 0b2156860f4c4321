"""The scripts' win rates, which also pin the game's difficulty."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from sparring.core.data import View
from sparring.games import play
from sparring.games.battle import FAMILY, Options


def play_out(name, script, episodes=200):
    """Each episode's end and return, and whether every action was legal."""
    game = FAMILY.make(f"battle/{name}", Options())
    policy = game.scripts("allies")[script]

    def step(carry):
        episode, memory, end, paid, legal = carry
        action, memory, _ = policy(memory, View(episode.world, None, None, None), None)
        mask = jax.vmap(game.observe)(episode.world)[0]["allies"].mask
        legal &= jnp.take_along_axis(mask, action[..., None], -1).all()
        episode, outcome = jax.vmap(play.advance, (None, 0, 0))(game, episode, {"allies": action})
        paid += (end == 0) * sum(outcome.terms["allies"].values())
        return episode, memory, jnp.where(end == 0, outcome.end, end), paid, legal

    @jax.jit
    def run(seeds):
        episode = jax.vmap(play.begin, (None, 0))(game, seeds)
        first = episode, policy.memory(episodes), 0 * seeds, jnp.zeros(episodes), True
        return jax.lax.while_loop(lambda carry: (carry[2] == 0).any(), step, first)[2:]

    end, paid, legal = map(np.asarray, run(np.arange(episodes, dtype=np.int32)))
    assert legal
    return end == game.spec.end_code("win"), paid


@pytest.mark.parametrize(("name", "published"), [("2s3z", 0.9), ("3s5z", 0.42), ("MMM2", 0)])
def test_the_heuristic_wins_about_as_often_as_in_smac(name, published):
    won, _ = play_out(name, "heuristic")
    assert won.mean() == pytest.approx(published, abs=0.2 if published else 0.1)


def test_outnumbered_marines_seldom_win_and_a_win_returns_twenty():
    won, paid = play_out("10m_vs_11m", "heuristic")
    assert 0 < won.mean() < 0.12 + 0.2
    assert paid[won] == pytest.approx(20, abs=1e-3)
    assert paid[~won].max() <= 20 * (805 - 200) / 805 + 1e-3


def test_kiting_beats_zealots():
    won, _ = play_out("3s_vs_5z", "kite")
    assert won.mean() >= 0.8
