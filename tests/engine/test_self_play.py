"""Self-play and ratings."""

import math

import jax
import numpy as np
import pytest
from kit import runs
from kit.duel import Duel
from kit.learners import LEARNERS

import sparring
from sparring.core.data import View
from sparring.core.errors import Interrupted
from sparring.engine.pool import Pool
from sparring.maths.keys import derive
from sparring.maths.ratings import ratings
from sparring.maths.trees import replaced
from sparring.nets.actor import Actor
from sparring.nets.settings import NetSettings

MORE = {"run.pool": 2, "net.entities": 4, "algo.modelling": 1.0, "eval.episodes": 256}
OPTIONS = {"against": "self", "steps": 3000, "set": LEARNERS["ppo"].table() | MORE}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return sparring.train(Duel, out=tmp_path_factory.mktemp("duel"), **OPTIONS)


def test_each_copy_meets_one_member_and_the_oldest_makes_way():
    actor = Actor(np.random.default_rng(0), Duel().spec.groups[0], NetSettings(memory="gru"))

    def always(action):
        output = replaced(actor.head.output, bias=99 * np.eye(3, dtype="f")[action])
        return replaced(actor, head=replaced(actor.head, output=output))

    def play(pool):
        view = View({"cards": np.zeros((5, 1, 3, 3))}, None, *np.ones((2, 5, 1), bool))
        return jax.jit(Pool.__call__)(pool, pool.memory(5), view, derive(0))[0].ravel().tolist()

    pool = Pool.of(always(0), "left", 2).refreshed(always(1), 0.3)
    assert play(pool) == [0, 0, 0, 1, 1]
    assert play(pool.refreshed(always(2), 0.4)) == [0, 0, 0, 2, 2]
    assert play(pool.refreshed(always(2), 0.6)) == [2, 2, 2, 1, 1]
    # Every member plays, also where the copies cannot be shared out evenly.
    uneven = Pool.of(always(0), "left", 4).refreshed(always(1), 0.3).refreshed(always(2), 0.4)
    assert play(uneven) == [0, 0, 0, 1, 2]


def test_the_opponent_learns_along_and_the_policy_plays_either_side(run):
    assert np.mean(runs.metrics(run, "train/fact/right")[-5:]) < 0.1
    assert np.mean(runs.metrics(run, "train/fact/left")[-5:]) < 0.1
    for side in ("left", "right"):
        assert run.evaluate(side=side, against="script:perfect").mean_return == 0
    assert run.score == pytest.approx(2 / 3, abs=0.1)


def test_opponent_modelling_learns_the_other_sides_secret(run):
    first, *_, last = runs.metrics(run, "algo/modelling_loss")
    assert (first > 0.5, last < 0.1) == (True, True)


def test_the_pool_is_saved_with_the_run(run):
    with pytest.raises(Interrupted):
        sparring.train(Duel, out="broken", watcher=runs.stop_after(1000), **OPTIONS)
    sparring.resume("broken", game=Duel)
    final = f"checkpoints/{run.steps:012d}.safetensors"
    assert runs.weights("broken", final) == runs.weights(run, final)


def test_sides_that_differ_cannot_play_themselves():
    with pytest.raises(sparring.SparringError, match="--against learner"):
        sparring.train("pursuit", against="Self")


def test_ratings_by_hand():
    """Odds of 3 to 1 are 190.8 points, and each of the two ratings has half their error."""
    elo, error = ratings(np.array([[0, 7500], [2500, 0]]))
    assert elo == pytest.approx([95.42, -95.42], abs=0.01)
    assert error == pytest.approx([400 / math.log(10) / math.sqrt(1875) / 2] * 2, rel=1e-3)
    assert np.isfinite(ratings(np.array([[0, 1e6], [0, 0]]))).all()


def test_a_tournament_rates_players_who_take_both_sides():
    """`perfect` wins two games in three and draws the rest, which is odds of 5 to 1."""
    rated = sparring.tournament("random", "script:perfect", game=Duel, episodes=1024).ratings
    assert list(rated) == ["script:perfect", "random"]
    elo, margin = rated["script:perfect"]
    assert abs(elo - 200 * math.log10(5)) < margin < 15
