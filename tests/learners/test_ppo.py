import dataclasses
import functools

import jax
import numpy as np
import pytest
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.core.data import Row, View
from sparring.engine import trainer as trainer_module
from sparring.learners.ppo import PPOSettings, losses
from sparring.learners.ppo.critic import Critic
from sparring.learners.targets import Presence, targets
from sparring.maths.moments import Moments
from sparring.nets.layers import Dense
from sparring.nets.settings import NetSettings

PPO = LEARNERS["ppo"]


def test_the_clipped_loss_by_hand():
    ratio, advantage = np.float32([[1.5, 0.5, 1.5, 0.5, 1.1], [2, 2, -2, -2, 1]])
    found = losses.clipped_loss(np.log(ratio), advantage, 0.2)
    np.testing.assert_allclose(found, [-2.4, -1, 3, 1.6, -1.1], rtol=1e-6)
    slope = jax.grad(lambda x: losses.clipped_loss(x, advantage, 0.2).sum())(np.log(ratio))
    np.testing.assert_allclose(slope, [0, -1, 3, 0, -1.1], rtol=1e-6)


@pytest.mark.parametrize(("kl", "factor"), [(0.021, 0.5), (0.019, 1), (0.006, 1), (0.004, 1.5)])
def test_the_rate_follows_the_kl(kl, factor):
    assert losses.adapt_rate(1.0, kl, 0.01) == factor
    assert losses.adapt_rate(1.0, kl, 0.0) == 1


@pytest.mark.parametrize(("shared", "expected"), [(False, -1), (True, -1 + 0.5 * 0.5 * 6)])
def test_the_dead_have_no_future_but_their_teams(shared, expected):
    """Agent 0 dies on the first step. Agent 1 goes on, and is worth 6 when the rows run out."""
    alive = np.array([[[True, True]], [[False, True]], [[False, True]]])
    view, still = View({}, None, alive, alive), np.zeros((3, 1), int)
    rows = Row(
        {"g": view}, None, {}, {"g": np.zeros_like(alive)}, None, np.arange(3)[:, None], still
    )
    reward, value = np.float32([[[-1, -1]], [[0, 0]]]), np.float32([[[5, 5]], [[9, 7]], [[9, 6]]])
    target, counts = targets(Presence.of(rows, "g"), reward, value, shared, gamma=0.5, lam=1.0)
    assert target[0, 0, 0] == expected
    assert (counts == alive[:-1]).all()


def test_new_return_statistics_leave_the_values_as_they_were():
    critic, x = Critic(None, Dense(np.float32([[2], [3]]), np.float32([1]))), np.ones((1, 1, 1, 2))
    old, new = Moments(10.0, 4.0, 1.0), Moments(-3.0, 25.0, 1.0)
    assert new.restore(critic.rescale(old, new).unroll(None, x, None)[1]) == pytest.approx(22)


@pytest.mark.parametrize("more", [{}, {"algo__shared_trunk": True}], ids=["separate", "shared"])
def test_a_gaussian_finds_the_optimum_in_lopsided_bounds(more):
    agent = sparring.load(PPO.train(envs.Target, 6000, **more))
    assert agent.predict([1, 1]) == pytest.approx([3, -0.008], rel=0.1)


@pytest.mark.parametrize(
    ("more", "solved"),
    [
        ({}, False),
        ({"net__frames": 4}, True),
        ({"net__memory": "gru"}, True),
        ({"net__memory": 12, "algo__shared_trunk": True}, True),
    ],
)
def test_recalling_a_bit_takes_memory(more, solved):
    run = PPO.train(functools.partial(envs.Echo, length=4), 8000, **more)
    assert run.evaluate(episodes=100).score == pytest.approx(1 if solved else 0.5, abs=0.12)


def test_mappo_learns_to_catch_the_evader():
    assert runs.as_users_do("train pursuit --steps 5e5 --set eval.episodes=256")["score"] > 0.9


def test_the_kl_stop_cuts_the_epochs_short():
    updates = runs.metrics(PPO.train(envs.Echo, algo__kl_stop=1e-4), "algo/updates")
    assert 1 <= updates[0] < 4
    assert set(runs.metrics(PPO.train(envs.Echo), "algo/updates")) == {8}


def test_the_rate_fades_with_the_run():
    lines = [line for line in runs.metrics(PPO.train(envs.Echo, 320)) if "algo/kl" in line]
    before = np.array([0, *(line["progress"] for line in lines[:-1])])
    assert [line["algo/learning_rate"] for line in lines] == pytest.approx(
        1e-2 * (1 - 0.95 * before)
    )


def after_two_rounds(settings, memory=False):
    base = {"algo.clip": 0.01} | ({"net.memory": 4} if memory else {})
    trainer = runs.trainer(lambda: envs.Target(length=3), "ppo", PPO.table() | base | settings)
    for number in range(2):
        trainer.round(number, 0.5, lambda: None)
    return [np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(trainer.policies())]


def test_every_number_has_an_effect_and_compiles_nothing():
    plain = after_two_rounds({})
    programs = trainer_module._update._cache_size()
    numbers = [f.name for f in dataclasses.fields(PPOSettings) if isinstance(f.default, float)]
    # These need a policy to start from, or a state. The imitation and self-play tests have both.
    aids = ["start_temperature", "critic_warmup", "anchor", "anchor_fraction", "modelling"]
    numbers = [name for name in numbers if name not in aids]
    assert len(numbers) == 12
    for name in numbers:
        assert after_two_rounds({f"algo.{name}": 1e-7}) != plain, name
    assert trainer_module._update._cache_size() == programs


@pytest.mark.parametrize(
    "change",
    [
        {"algo.sequence": 4},
        {"algo.schedule": "constant"},
        {"algo.scheduled": "clip,entropy"},
        {"algo.normalise_returns": False},
        {"net.layer_norm": True},
    ],
    ids=str,
)
def test_switches_have_an_effect(change):
    memory = "algo.sequence" in change
    assert after_two_rounds(change, memory) != after_two_rounds({}, memory)


def test_memory_can_be_named_in_three_ways():
    widths = [
        NetSettings(hidden=(8, 5), memory=m).memory_width for m in ("gru", True, 3, "none", False)
    ]
    assert widths == [5, 5, 3, 0, 0]


@pytest.mark.parametrize("start", [0, 1])
def test_the_critic_reaches_returns_that_never_vary(start):
    game = functools.partial(envs.Probe, length=1)
    run = LEARNERS["ppo"].train(game, 3000, algo__initial_value=start)
    assert runs.metrics(run, "algo/value")[-1] == pytest.approx(1, abs=0.03)
    assert max(runs.metrics(run, "algo/value_loss")) < 20
