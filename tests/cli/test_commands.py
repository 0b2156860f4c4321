import json
from pathlib import Path

import pytest
from kit import runs
from kit.learners import LEARNERS

from sparring.cli import display, main

SMALL = runs.flags(LEARNERS["ppo"].table())


def test_json_is_all_that_standard_output_holds(capsys):
    Path("noisy.py").write_text(
        "from kit.envs import Probe\ndef make(): return print('hi') or Probe()"
    )
    main(["train", "noisy.py:make", "--steps", "1e2", "--out", "a", "--json", *SMALL])
    trained = json.loads(capsys.readouterr().out)
    assert (trained["run"], trained["score"], trained["seconds"] > 0) == ("a", 5, True)
    main(["resume", "a", "--steps", "300", "--json"])
    assert json.loads(capsys.readouterr().out)["steps"] >= 300
    main(["eval", "a", "--episodes", "4", "--sample", "--json"])
    assert json.loads(capsys.readouterr().out) == {
        "episodes": 4,
        "score": 5,
        "interval": [5, 5],
        "mean_return": 5,
        "mean_length": 5,
        "ends": {"terminated": 4, "timeout": 0},
        "facts": {},
    }


def test_names_stay_text_and_default_folders_are_new(capsys):
    for out in ([], [], ["--out", "[bold]run"]):
        main(["train", "gym:CartPole-v1", "--steps", "10", *out, *SMALL])
    assert "[bold]run" in capsys.readouterr().out
    assert sorted(path.name for path in Path("runs").iterdir()) == [
        f"cartpole-v1-ppo-{n}" for n in (1, 2)
    ]


def test_a_fact_named_score_hides_neither_its_interval_nor_its_tenths(capsys):
    result = {"score": 1384.83, "interval": [1384.5, 1385.1], "facts": {"score": 1384.83}}
    rest = {"episodes": 9, "mean_return": 1, "mean_length": 2, "ends": {}}
    with display.output(as_json=False) as show:
        show(result | rest, display.evaluation)
    assert "1384.8  (95% interval 1384.5 to 1385.1)" in capsys.readouterr().out


def test_list_shows_games_scripts_and_algorithms(capsys):
    main(["list"])
    shown = capsys.readouterr().out
    assert [
        word for word in ("pursuit", "script:flee", "gym:ID", "mappo") if word not in shown
    ] == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train persuit", "Did you mean 'pursuit'"),
        ("train CartPole-v1", "gym:CartPole-v1"),
        ("train gym:CartPol-v1", "Did you mean 'gym:CartPole-v1'"),
        ("train pursuit --algo sac", "Unknown algorithm 'sac'"),
        ("train pursuit --steps 0", "run.steps cannot be 0"),
        ("train pursuit --steps 5 --minutes 1", "not both"),
        ("train pursuit --stpes 5", "--stpes"),
        ("train pursuit --config nowhere.toml", "Cannot read nowhere.toml"),
        ("train gym:CartPole-v1 --against random", "one side"),
        ("train", "Name a game"),
        ("resume nowhere", "not a run folder"),
        ("eval nowhere", "no player 'nowhere'"),
        ("eval random", "--game"),
        ("eval script:flea --game pursuit", "Did you mean 'flee'"),
    ],
)
def test_a_mistake_exits_2_with_one_message(command, message, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(command.split())
    out, err = capsys.readouterr()
    assert (stopped.value.code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not list(Path().iterdir())


def test_help_does_not_wait_for_jax():
    code = "import sys, sparring.cli as c; c.main(['train', '-h']); print('jax' in sys.modules)"
    shown = runs.python("-c", code)
    assert "--stop-at" in shown
    assert shown.endswith("False\n")
