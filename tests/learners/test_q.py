import functools

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.cli import main
from sparring.core.actions import Discrete
from sparring.core.data import View
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec
from sparring.learners.targets import Presence
from sparring.maths.keys import derive
from sparring.nets.chooser import Chooser, QNetSettings

DQN = LEARNERS["dqn"]


def learned(game, algo, **options):
    run = sparring.train(game, algo=algo, **options)
    return run.score, [
        np.array(stage["learned"]) for stage in run.evaluate().details["joint_values"]
    ]


@pytest.mark.parametrize("algo", ["qtran", "qplex"])
def test_a_table_that_is_not_monotonic_is_solved(algo):
    score, (table,) = learned("matrix/qtran", algo, steps=None if algo == "qplex" else 30_000)
    assert score == 8
    np.testing.assert_allclose(table[0], [8, -12, -12], atol=0.5)


def test_qmix_cannot_fit_such_a_table():
    _, (table,) = learned("matrix/qtran", "qmix")
    assert np.abs(table - [[8, -12, -12], [-12, 0, 0], [-12, 0, 0]]).max() > 3


@pytest.mark.parametrize(
    ("game", "fit"),
    [("matrix/qtran", (-6.22, -4.89, -3.56)), ("matrix/qplex", (-7.56, -4.22, -0.89))],
)
def test_vdn_finds_the_exact_additive_fit(game, fit):
    corner, edge, rest = fit
    expected = [[corner, edge, edge], [edge, rest, rest], [edge, rest, rest]]
    np.testing.assert_allclose(learned(game, "vdn")[1][0], expected, atol=0.25)


def test_the_two_step_game_parts_vdn_from_qmix():
    score, stages = learned("matrix/two-step", "vdn")
    assert score == 7
    np.testing.assert_allclose(stages[2], [[-1.5, 2.5], [2.5, 6.5]], atol=0.2)
    score, stages = learned("matrix/two-step", "qmix")
    assert score == 8
    np.testing.assert_allclose(
        stages, [[[6.93] * 2, [7.92] * 2], [[7] * 2] * 2, [[0, 1], [1, 8]]], atol=0.2
    )


def test_the_paper_recipe_learns_from_whole_episodes():
    assert learned("matrix/two-step", "qmix", preset="paper", steps=4000)[0] == 8


def test_eval_shows_a_users_own_table(capsys):
    table = "game.payoffs=[[1, 0, 0], [0, 2, 5]]"
    main(["train", "matrix", "--algo", "iql", "--set", table, "--out", "run"])
    main(["eval", "run/policy.safetensors"])
    shown = capsys.readouterr().out
    assert "[0.00 2.00 5.00]" in shown
    assert "learned team value" in shown


@pytest.mark.parametrize("table", [None, [[1, 2], [3]], [["a"]], [], [[float("nan")]]])
def test_a_bad_table_is_refused(table):
    with pytest.raises(sparring.SparringError, match=r"game\.payoffs"):
        sparring.train("matrix", set={"game.payoffs": table} if table is not None else {})


def test_qmix_learns_to_win_a_battle():
    assert runs.as_users_do("train battle/3m --steps 4e5 --set eval.episodes=128")["score"] > 0.8


def test_a_recurrent_q_learner_recalls_a_bit():
    run = LEARNERS["qmix"].train(functools.partial(envs.Echo, length=4), 8000)
    assert run.evaluate(episodes=100).score == 1


@pytest.mark.parametrize(
    ("noise", "shares"),
    [([0.5, 0], [0.25, 0, 0.75]), ([0, 2], [0.269, 0, 0.731]), ([0, 0], [0, 0, 1])],
)
def test_each_agent_explores_on_its_own_among_legal_actions(noise, shares):
    group = GroupSpec("g", ("a", "b"), (Field((1,)),), Discrete(3))
    chooser = Chooser(np.random.default_rng(0), group, QNetSettings(agent_id=False))
    chooser = jax.tree.map(lambda x: np.float32([0, 9, 2]) if x.shape == (3,) else x, chooser)
    everyone = np.ones((20_000, 2), bool)
    mask = everyone[..., None] & [True, False, True]
    view = View({"observation": np.zeros((20_000, 2, 1), "f")}, mask, everyone, everyone)
    action = np.array(
        chooser.exploring(np.float32(noise))(chooser.memory(20_000), view, derive(0))[0]
    )
    assert np.bincount(action.ravel()) / 40_000 == pytest.approx(shares, abs=0.01)
    assert (action == 0).all(-1).mean() == pytest.approx(shares[0] ** 2, abs=0.01)


def filled(game, rounds, **more):
    trainer = runs.trainer(game, "dqn", DQN.table(**more))
    for number in range(rounds):
        trainer.round(number, 0.0, lambda: None)
    return trainer


def draw(trainer):
    (learner,), (state,) = trainer.learners.values(), trainer.learning.values()
    entries, wanted = learner.experience.sampler(state.replay)[0](derive(0))
    return entries.row, np.array(wanted & Presence.of(entries.row, "agent").acts[:-1, :, 0])


def test_replay_keeps_transitions_whole_after_wrapping_and_after_a_break():
    trainer = filled(envs.Counting, 5, algo__buffer=190, algo__minibatch=4000)
    trainer.collector.restart(trainer.policies(), trainer.collector.state)
    trainer.round(5, 0.0, lambda: None)
    rows, counts = draw(trainer)
    obs = np.array(rows.views["agent"].obs["observation"][:, :, 0])
    assert (np.diff(obs, axis=0)[counts] == [0, 1]).all()
    assert obs[..., 0].min() > 10


def test_episodes_are_drawn_whole_and_equally_often():
    def game():
        return gymnasium.make(EnvSpec("Counting", envs.Counting, max_episode_steps=6))

    trainer = filled(game, 7, algo__buffer=256, algo__replay="episodes", algo__minibatch=3000)
    rows, counts = draw(trainer)
    assert not rows.time[0].any()
    assert np.bincount(counts.sum(0)) / 3000 == pytest.approx(
        [0, 1 / 3, 1 / 3, 0, 0, 1 / 3], abs=0.06
    )


def test_the_target_network_syncs_on_its_period():
    trainer, synced = filled(envs.Echo, 0, algo__updates=1, algo__target_period=3), []
    for number in range(7):
        trainer.round(number, 0.0, lambda: None)
        state = trainer.learning["agents"]
        synced.append(
            bool(
                (state.target.nets[0].output.bias == state.choosers["agent"].net.output.bias).all()
            )
        )
    assert synced == [False, False, True] * 2 + [False]


def test_a_replay_too_large_is_refused_with_its_size():
    with pytest.raises(
        sparring.SparringError, match=r"Replay would take 3,\d\d\d\.\d GB.*algo\.buffer"
    ):
        sparring.train("battle/27m_vs_30m", set={"algo.buffer": 1e8})
