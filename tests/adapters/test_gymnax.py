import jax
import numpy as np
import pytest
from kit import runs
from kit.learners import LEARNERS

import sparring
from sparring.maths.keys import derive

gymnax = pytest.importorskip("gymnax")
PPO = LEARNERS["ppo"]


def first_episode(game, **more):
    trainer = runs.trainer(game, "ppo", PPO.table(algo__rollout=80, **more))
    seed = trainer.collector.state.seeds[0]
    rows, actions, _ = jax.tree.map(lambda leaf: leaf[1:, 0], runs.chunk(trainer)[:3])
    return seed, rows, actions["agent"][:, 0], np.argmax(rows.end > 0)


def test_an_episode_is_played_as_gymnax_plays_it_to_its_final_observation():
    seed, rows, actions, last = first_episode("gymnax:cartpole-V1", game__gravity=20.0)
    env, params = gymnax.make("CartPole-v1")
    params = params.replace(gravity=20.0)
    _, state = env.reset(derive(seed, 0), params)
    for time in range(last):
        _, state, _, fell, _, info = env.step(derive(0), state, actions[time], params)
        seen = rows.views["agent"].obs["observation"][time + 1, 0]
        np.testing.assert_allclose(seen, info["final_observation"], atol=1e-4)
        assert fell == (time == last - 1)
    assert rows.terms["agent"].ravel()[: last + 1].tolist() == [0] + [1] * last
    assert not rows.cut["agent"][last, 0]


def test_the_clock_cuts_an_episode_of_a_users_own_pair():
    def make():
        env, params = gymnax.make("Pendulum-v1")
        return env, params.replace(max_steps_in_episode=7)

    _, rows, _, last = first_episode(make)
    assert (last, rows.cut["agent"][last, 0]) == (7, True)


def test_ppo_learns_to_catch():
    run = PPO.train("gymnax:Catch-bsuite", 20_000, game__rows=5, game__columns=3, eval__episodes=32)
    assert run.score == 1


def test_a_mistyped_parameter_is_named():
    with pytest.raises(sparring.SparringError, match=r"Did you mean 'game\.gravity'"):
        PPO.train("gymnax:CartPole-v1", game__gravty=1)
