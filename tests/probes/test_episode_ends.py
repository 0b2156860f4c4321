"""Episode ends and time."""

import functools
import itertools

import gymnasium
import jax
import numpy as np
import pytest
from kit import envs, runs
from kit.learners import every_family

import sparring
from sparring.maths.trees import take
from sparring.nets.acting import act


@every_family
@pytest.mark.parametrize("ending", ["truncated", "terminated", "both"])
def test_only_a_time_limit_bootstraps(learner, ending):
    # A GRU would count the steps, and never learn what the final row is worth.
    game = functools.partial(envs.Probe, ending=ending)
    run = learner.train(game, 5000, algo__gamma=0.9, net__memory="none")
    # With a true end, the value lies between the mean return, 2.63, and TD(0)'s 1 / (1 - 0.72).
    low, high = (9.6, 10.4) if ending == "truncated" else (2.4, 3.8)
    assert low < np.mean(runs.metrics(run, "algo/value")[-5:]) < high


@every_family
@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.wrappers.Autoreset])
def test_no_transition_spans_two_episodes(learner, wrap):
    trainer = runs.trainer(lambda: wrap(envs.Counting()), learner.algo, learner.table())
    seen = []
    for number in range(2):
        chunk = take(runs.chunk(trainer, number)[:3], np.s_[:, 0])
        view = chunk[0].views["agent"]
        obs = view.obs["observation"][:, 0].tolist()
        seen += [(obs[t], obs[t + 1]) for t in np.flatnonzero(view.acts[:-1, 0])]
        assert (chunk[2]["agent"][:, 0] == view.acts[:-1, 0]).all()
    lengths = zip(range(9), itertools.cycle([1, 2, 5]))
    expected = [([e, t], [e, t + 1]) for e, length in lengths for t in range(length)]
    assert len(seen) > 20
    assert seen == expected[: len(seen)]


@every_family
def test_logged_episodes_are_whole_and_the_score_ignores_weights(learner):
    run = learner.train(functools.partial(envs.Probe, 3), reward__env=10)
    for stage in ("train", "eval", "test"):
        assert set(runs.metrics(run, f"{stage}/score")) == {3}
        assert set(runs.metrics(run, f"{stage}/length")) == {3}
        assert set(runs.metrics(run, f"{stage}/return")) == {30}
    assert 0 <= run.steps - 3 * runs.metrics(run, "episodes")[-1] < 3 * 4


@every_family
def test_replay_gives_what_acting_gave(learner):
    table = learner.table() | learner.frozen
    trainer = runs.trainer(envs.Counting, learner.algo, table)
    # A trained network depends on its memory far more than a fresh one does.
    trainer.learning = jax.tree.map_with_path(
        lambda path, x: 30 * x if "output.weight" in jax.tree_util.keystr(path) else x,
        trainer.learning,
    )
    assert learner.drift(trainer) < 1e-7


@every_family
def test_an_episode_leaves_no_trace_on_the_next(learner):
    trainer = runs.trainer(envs.Counting, learner.algo, learner.table())
    chunk, policies = runs.chunk(trainer), trainer.policies()
    step = jax.jit(act)

    def play(shift):
        memory, decisions = chunk.memory, []
        for time in range(1, 6):  # Rows 1 and 2 are the first episode, and 3 to 5 the second.
            row = take(chunk.rows, time)
            obs = jax.tree.map(lambda x, time=time: x + shift * (time < 3), row.views["agent"].obs)
            views = {"agent": row.views["agent"]._replace(obs=obs)}
            decisions.append(step(policies, memory, views, row.first, jax.random.key(0)))
            memory = decisions[-1].memory
        return [[leaf.tobytes() for leaf in jax.tree.leaves(one)] for one in decisions]

    plain, altered = play(0), play(3)
    assert plain[0] != altered[0] or not jax.tree.leaves(chunk.memory)
    assert plain[2:] == altered[2:]


@every_family
def test_periods_do_not_miss(learner):
    run = learner.train(envs.Probe, 5000, run__copies=3, algo__rollout=10, eval__every=501)
    assert abs(len(runs.metrics(run, "eval/score")) - run.steps / 501) <= 1
    assert len(list((run.path / "snapshots").iterdir())) == 20


@every_family
def test_evaluation_does_not_favour_short_episodes(learner):
    lengths = itertools.cycle([1, 100])
    run = learner.train(lambda: envs.Probe(next(lengths)), eval__episodes=12)
    assert run.score == 50.5
    assert run.evaluate(episodes=10).score == 50.5


@every_family
def test_evaluation_gives_up_on_endless_episodes(learner):
    run = learner.train(functools.partial(envs.Probe, None), eval__max_steps=70)
    assert (run.score, run.test.ends["capped"]) == (70, 4)


def test_the_cap_is_on_by_default():
    result = sparring.evaluate("random", game=functools.partial(envs.Probe, None), episodes=1)
    assert (result.mean_length, result.ends["capped"]) == (10_000, 1)
