"""Two learning sides, and tournaments."""

import csv
import json
import re
from pathlib import Path

import pytest
from kit import runs
from kit.learners import LEARNERS

import sparring
from sparring.api.arguments import given
from sparring.cli import main
from sparring.core.errors import Interrupted
from sparring.runs import stages, tables
from sparring.runs.config import resolve

# In a small square, slow evaders are caught within a few steps unless they learn to run.
SETTINGS = LEARNERS["maddpg"].table(net__frames=1) | {
    "game": {"max_steps": 20, "size": 4, "start_distance": 1},
    "side.evader": {"algo": {"name": "ppo", "epochs": 2}, "reward.capture": 3},
}
OPTIONS = {"algo": "maddpg", "against": "learner", "steps": 1500, "set": SETTINGS}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return sparring.train("pursuit", out=tmp_path_factory.mktemp("both"), **OPTIONS)


def config(*settings):
    return resolve("pursuit", tables.nest(["run.against=Learner", *settings]))


def test_each_side_has_its_own_algorithm_and_settings():
    found = config(
        "algo.name=matd3", "algo.gamma=0.5", "algo.tau=0.5", "net.hidden=8", "reward.capture=2",
        "side.evaders.algo.name=ppo", "side.evaders.net.hidden=4", "side.pursuers.reward.capture=7",
    )  # fmt: skip
    (evaders,) = found.partners
    assert (found.algo, found.settings.tau, found.net.hidden) == ("matd3", 0.5, (8,))
    assert (evaders.algo, evaders.settings.gamma, evaders.net.hidden) == ("ppo", 0.5, (4,))
    assert evaders.settings.rollout == found.settings.rollout
    assert (found.weights["pursuers"][0], found.weights["evaders"][0]) == (7, 2)
    assert resolve(None, found.table()).table() == found.table()


def test_a_q_learner_on_either_side_makes_the_game_discrete():
    assert config("side.evaders.algo.name=dqn").arena.options["actions"] == "discrete"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("side.evaders.algo.rollout=7", "all sides learn from the same rounds"),
        ("side.evaders.algo.gama=1", "Did you mean 'side.evaders.algo.gamma'"),
        ("side.evaders.run.copies=1", "Unknown setting 'side.evaders.run'"),
    ],
)
def test_a_bad_setting_of_a_side_is_named(setting, message):
    with pytest.raises(sparring.SparringError, match=re.escape(message)):
        config(setting)


def test_a_game_with_one_side_has_no_other_to_train():
    with pytest.raises(sparring.SparringError, match="one side"):
        sparring.train("matrix/qtran", against="learner")


def test_each_side_is_scored_against_a_fixed_player(both):
    evaders = both.partners["evaders"]
    for test, side, script in ((both.test, "pursuers", "flee"), (evaders, "evaders", "intercept")):
        for against in (None, f"script:{script}"):
            again = both.evaluate(side=side, against=against)
            assert again.mean_return == pytest.approx(test.mean_return, rel=1e-4)
    assert both.to_dict()["sides"]["evaders"]["score"] == evaders.score
    assert runs.metrics(both, "algo/td_loss")
    assert runs.metrics(both, "evaders/algo/kl")
    assert runs.metrics(both, "evaders/test/score") == [evaders.score]
    first, *_, last = sorted((both.path / "sides/evaders/snapshots").iterdir())
    assert runs.weights(first.parent, first.name) != runs.weights(last.parent, last.name)
    assert sparring.load(both, side="evader").agents == ["evader_0"]


def test_a_resumed_run_of_two_sides_equals_an_unbroken_one(both):
    with pytest.raises(Interrupted):
        sparring.train("pursuit", out="broken", watcher=runs.stop_after(700), **OPTIONS)
    sparring.resume("broken")
    for file in (f"checkpoints/{both.steps:012d}.safetensors", "sides/evaders/policy.safetensors"):
        assert runs.weights("broken", file) == runs.weights(both, file)


@pytest.mark.parametrize("side", [None, "evader"])
def test_both_sides_go_on_from_a_run_as_they_were_trained(both, side):
    wishes = given(run={"start_from": str(both.path), "against": "learner", "side": side})
    (config,) = stages.plan("pursuit", wishes)
    found = {role.side.name: (role.algo, role.net.hidden) for role in config.roles}
    assert found == {"pursuers": ("maddpg", (16,)), "evaders": ("ppo", (16,))}
    assert config.side.name == ("evaders" if side else "pursuers")


def test_a_tournament_pairs_everyone_as_eval_would(both, capsys):
    Path("=run").symlink_to(both.path)
    command = "tournament =run script:chase --snapshots 1 --json --out t.csv"
    main(command.split())
    pairings = json.loads(capsys.readouterr().out)["pairings"]
    early = pairings[0]["player"]
    assert int(early.removeprefix("=run@")) == pytest.approx(both.steps / 2, rel=0.15)
    assert [(one["player"], one["against"]) for one in pairings] == [
        (player, against)
        for player in (early, "=run", "script:chase")
        for against in (early, "=run")
    ]
    alone = sparring.evaluate(early, against="=run")
    assert pairings[1]["mean_return"] == pytest.approx(alone.mean_return, rel=1e-4)
    assert pairings[1]["interval"] == list(alone.interval)
    with Path("t.csv").open(encoding="utf-8") as file:
        assert [line["against"] for line in csv.DictReader(file)][1::2] == ["'=run"] * 3


def test_a_tournament_on_one_side_ranks_its_players(capsys):
    standings = sparring.tournament("random", game="matrix/qtran", episodes=2000)
    low, high = standings["random", None].interval
    assert low < -40 / 9 < high
    main(["tournament", "random", "--game", "matrix/qtran", "--episodes", "2000"])
    assert f"{low:.4g} to {high:.4g}" in capsys.readouterr().out
