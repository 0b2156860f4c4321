"""Sweeps, on a game whose score is four times the setting that is tuned."""

import json
import tomllib
from pathlib import Path

import optuna
import pytest
from kit import runs
from kit.studies import write_study

import sparring
from sparring.cli import main
from sparring.core.errors import Interrupted
from sparring.studies import trials
from sparring.studies.plan import Plan
from sparring.studies.space import Space

SEARCH = {"game": {"prize": {"low": 0, "high": 10.0}}, "net.hidden": [[8]]}


def test_a_sweep_prunes_goes_on_and_runs_its_winner_on_new_seeds(capsys):
    file = write_study({"game.free": True}, trials=8, seeds=2, steps=1000, search=SEARCH)

    def break_off(news):
        if news["ended"] == 2 and news.get("steps"):
            raise Interrupted

    with pytest.raises(Interrupted):
        sparring.sweep(file, out="out", workers=1, watcher=break_off)
    kept, broken = runs.contents("out/trials/0001"), Path("out/trials/0002/trial.json").read_text()
    main(["sweep", str(file), "--out", "out", "--workers", "1", "--json"])
    result = json.loads(capsys.readouterr().out)
    tried = [json.loads(one.read_text()) for one in sorted(Path("out").glob("trials/*/trial.json"))]
    assert runs.contents("out/trials/0001") == kept
    assert tried[2]["values"] == json.loads(broken)["values"]
    prizes = [trial["values"]["game.prize"] for trial in tried]
    assert len(set(prizes)) == 8

    pruned = [trial for trial in tried if trial["pruned"]]
    assert result["trials"] == {"finished": 8 - len(pruned), "pruned": len(pruned), "failed": 0}
    assert pruned and all(len(trial["marks"]) == 3 and not trial["score"] for trial in pruned)
    assert result["settings"] == {"game.prize": max(prizes), "net.hidden": [8]}
    (rerun,) = result["rerun"]["scores"]
    assert (rerun["seeds"], rerun["score"]) == (2, pytest.approx(4 * max(prizes)))
    best = tomllib.loads(Path(result["config"]).read_text())
    assert (best["run"]["seed"], best["eval"]["seed"]) == (0, 0)
    assert sparring.train(config=result["config"]).score == pytest.approx(4 * max(prizes))

    wider = write_study({"game.free": True}, steps=1000, search={"game.prize": [1, 20]})
    with pytest.raises(sparring.SparringError, match=r"another \[search\] table"):
        sparring.sweep(wider, out="out")
    with pytest.raises(sparring.SparringError, match=r"run.steps = 1000, and it is now 300"):
        sparring.sweep(write_study({"game.free": True}, search=SEARCH), out="out")


def test_a_range_is_whole_only_where_its_setting_is():
    search = {"algo.minibatch": {"low": 8, "high": 1e2}, "algo.gamma": {"low": 0, "high": 1}}
    space = Space(Plan(write_study(search=search), trials.KEYS))
    values = space.suggest(optuna.create_study().ask())
    assert isinstance(values["algo.minibatch"], int) and 8 <= values["algo.minibatch"] <= 100
    assert isinstance(values["algo.gamma"], float)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, r"needs a \[search\] table"),
        ({"search": SEARCH, "algos": ["ppo", "a2c"]}, "one algorithm on one game"),
        ({"search": SEARCH, "trials": 0}, "trials cannot be 0"),
        ({"search": SEARCH, "variants": {}}, "Unknown key 'variants'"),
        ({"search": {"algo.gama": [0.9]}}, "Did you mean 'algo.gamma'"),
        ({"search": {"algo.gamma": 0.9}}, "a list of choices, or a range"),
        ({"search": {"algo.gamma": {"low": 0.9}}}, "a list of choices, or a range"),
        ({"search": {"algo.gamma": {"low": 0.9, "high": 2}}}, "algo.gamma cannot be 2"),
        ({"search": {"algo.gamma": {"low": 0, "high": 1, "log": True}}}, "above 0"),
        ({"search": {"net.activation": ["relu", "rule"]}}, "net.activation cannot be 'rule'"),
    ],
)
def test_a_bad_search_is_refused_before_any_trial(keys, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.sweep(write_study(**keys), out="out")
    assert not Path("out").exists()
