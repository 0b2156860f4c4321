import functools

import jax
import numpy as np
import pytest
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.engine.compiled import CompiledCollector
from sparring.engine.host import HostCollector

TABLE = LEARNERS["ppo"].table()


@pytest.mark.parametrize(
    ("options", "net"),
    [
        ({}, {"net.memory": "gru", "net.frames": 2}),
        ({"actions": "discrete", "observation": "global"}, {}),
    ],
)
def test_both_collectors_give_the_same_chunks_on_pursuit(options, net):
    """The host side goes the whole way round: out through PettingZoo, and back in."""
    options = options | {"max_steps": 12, "size": 3, "start_distance": 0.6, "evader_speed": 0.1}
    table = TABLE | net | {"net.agent_id": True}
    inside = runs.trainer("pursuit", "mappo", table | {"game": options})
    outside = runs.trainer(lambda: sparring.make_pettingzoo("pursuit", **options), "mappo", table)
    assert isinstance(inside.collector, CompiledCollector)
    assert isinstance(outside.collector, HostCollector)
    ends = set()
    for number in range(3):
        ours, theirs = runs.chunk(inside, number), runs.chunk(outside, number)

        def own(chunk, group):
            rows = chunk.rows
            parts = rows.views, rows.cut, chunk.actions, chunk.rewards, chunk.extras, chunk.memory
            return [part[group] for part in parts], rows.state, rows.time, rows.end > 0

        close = functools.partial(np.testing.assert_allclose, atol=1e-4)
        jax.tree.map(close, own(ours, "pursuers"), own(theirs, "pursuer"))
        ends |= set(ours.rows.end[1:].ravel().tolist())
    assert ends == {0, 1, 2}


def test_each_compiled_episode_starts_from_its_own_seed():
    trainer = runs.trainer("pursuit", "mappo", TABLE | {"game.max_steps": 2})
    rows = runs.chunk(trainer).rows
    starts = rows.state[1:][rows.time[1:] == 0]
    assert len(np.unique(starts, axis=0)) == len(starts) == 4 * 6


def test_episodes_that_cross_chunks_are_summed_whole():
    trainer = runs.trainer(functools.partial(envs.Probe, 40), "ppo", TABLE)
    rounds = [trainer.round(number, 0.0, lambda: None) for number in range(6)]
    assert [score for one in rounds for score in one.episodes["agents"].score] == [40] * 8
    assert sum(one.steps for one in rounds) == 4 * (6 * 16 - 3)


def test_an_episode_is_the_same_however_many_are_played():
    few, many = (sparring.evaluate("script:chase", game="pursuit", episodes=n) for n in (256, 300))
    assert (few.played.length == many.played.length[:256]).all()
    other = sparring.evaluate("script:chase", game="pursuit", episodes=256, seed=1)
    assert not set(other.seeds.tolist()) & set(many.seeds.tolist())
