"""The examples of extending sparring, run by the commands that they state."""

import json
import shutil
from pathlib import Path

import pytest
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring import SparringError
from sparring.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
PPO = LEARNERS["ppo"]


@pytest.fixture
def example(capsys):
    shutil.copytree(EXAMPLES, "examples")

    def run(name, *more):
        command = Path(f"examples/extending/{name}.py").read_text().splitlines()[2]
        main([*command.split()[1:], *more, "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def test_a_game(example):
    assert example("game")["score"] == 1


def test_a_learner(example):
    assert example("learner", "--steps", "3e4")["score"] == 1


def test_a_mixer(example):
    assert example("mixer", "--steps", "6000")["score"] >= 7


def test_a_network_whose_code_a_bare_policy_file_never_imports(example):
    result = example("network", "--steps", "8000", "--set", "eval.episodes=8")
    assert result["score"] > 60
    assert sparring.evaluate(result["run"]).score == result["score"]
    policy = f"{result['run']}/policy.safetensors"
    assert any(".gate." in name for name in runs.weights(".", policy))
    assert str(Path.cwd()).encode() not in Path(policy).read_bytes()
    with pytest.raises(SparringError, match=r"network\.py:GATED.*\+network\.py"):
        sparring.load(policy)
    assert sparring.load(f"{policy}+examples/extending/network.py").predict([0] * 4) in (0, 1)


def test_a_reward_function_and_a_callback(example):
    shaping = "run.shaping=examples/extending/reward.py:centred"
    result = example("callback", "--set", shaping, "--set", "eval.episodes=8")
    assert 2000 < result["steps"] < 50_000
    assert all(-0.6 < mean < 0 for mean in runs.metrics(result["run"], "algo/shaping"))
    assert result["score"] == result["mean_return"] == result["mean_length"]


def test_a_reward_function_changes_what_is_learned_but_not_the_score():
    Path("mine.py").write_text(
        "def contrary(steps): return -3 * steps.reward * steps.done\ndef one(steps): return [1]"
    )
    assert PPO.train(envs.Echo, 1000, run__shaping="mine.py:contrary").score == 0
    with pytest.raises(SparringError, match=r"mine\.py:one must return a finite number for each"):
        PPO.train(envs.Echo, run__shaping="mine.py:one")


def test_a_script(example):
    assert example("script", "--episodes", "2")["score"] == 500


def test_a_script_plays_a_compiled_game_and_its_faults_are_named():
    Path("Mine.py").write_text(
        "def second(obs, mask): return 1\n"
        "def fifth(obs, mask): return 4\n"
        "def broken(obs, mask): return 1 / 0"
    )
    game = {"game": "matrix", "set": "game.payoffs=[[0,0],[0,3]]", "episodes": 2}
    assert sparring.evaluate("script:Mine.py:second", **game).score == 3
    for name, message in [("fifth", "gave 4, which is not a legal"), ("broken", r"Mine\.py:3")]:
        with pytest.raises(SparringError, match=message):
            sparring.evaluate(f"script:Mine.py:{name}", **game)
