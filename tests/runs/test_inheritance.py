"""Starting from a stored policy, and stages."""

import shutil
from pathlib import Path

import pytest
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring.core.errors import Interrupted

PPO = LEARNERS["ppo"]
STAGES = """
[[stage]]
run.steps = 1000

[[stage]]
run.steps = 200
algo.learning_rate = 1e-12
"""


@pytest.mark.parametrize("name", ["ppo", "qmix", "td3"])
def test_a_run_goes_on_from_a_policy_and_leaves_it_untouched(name):
    learner = LEARNERS[name]
    parent = learner.train(envs.Echo, 1500, net__normalise=True)
    before = runs.contents(parent)
    settings = {key: value for key, value in learner.table().items() if key[:4] != "net."}
    frozen = settings | {"algo.learning_rate": 1e-30, "eval.episodes": 40}
    child = sparring.train(envs.Echo, from_=parent, steps=1, seed=1, set=frozen)
    assert (child.score, child.recipe) == (1, parent.recipe)
    theirs, ours = runs.weights(parent, "policy.safetensors"), runs.weights(child)
    layers = [key for key in theirs if ".layers." in key and key.endswith("weight")]
    assert {key.partition(".")[0] for key in layers} == {"policies", "critic"}
    assert [key for key in layers if ours[key] != theirs[key]] == []
    assert runs.contents(parent) == before
    shutil.rmtree(parent)
    assert sparring.resume(child, steps=100).score == 1


def test_a_policy_that_does_not_fit_is_refused_with_the_reason():
    parent = PPO.train(envs.Echo)
    for game, options, message in [
        (envs.Echo, {"algo": "td3"}, "with td3. These can: ppo, ippo, mappo"),
        (envs.Echo, {"set": {"net.hidden": 8}}, r"net.hidden is \(16,\), not \(8,\)"),
        (envs.Target, {}, "observations or actions differ"),
        (envs.Echo, {"from_": "random"}, "--from takes a run"),
    ]:
        with pytest.raises(sparring.SparringError, match=message):
            sparring.train(game, out="child", **{"from_": parent} | options)
    assert not Path("child").exists()


def test_each_stage_starts_from_the_last_and_a_stopped_plan_goes_on():
    Path("plan.toml").write_text(STAGES)
    settings = {key: value for key, value in PPO.table().items() if key != "algo.learning_rate"}
    options = {"config": "plan.toml", "set": settings | {"eval.episodes": 40}}
    whole = sparring.train(envs.Echo, **options)
    assert (whole.score, whole.steps < 300) == (1, True)
    assert runs.metrics(whole.path / "stages/1", "steps")[-1] >= 1000
    with pytest.raises(Interrupted, match=r"resume broken$"):
        sparring.train(envs.Echo, out="broken", watcher=runs.stop_after(500), **options)
    Path("broken").rename("moved")
    assert runs.metrics("moved/stages/1", "steps")[-1] < 1000
    assert sparring.resume("moved", game=envs.Echo).score == 1
    done = runs.contents("moved/stages")
    sparring.resume("moved", steps=400, game=envs.Echo)
    assert runs.contents("moved/stages") == done


def test_every_stage_is_checked_before_the_first_starts():
    Path("plan.toml").write_text("[[stage]]\n[[stage]]\nnet.hidden = [3]\n")
    with pytest.raises(sparring.SparringError, match=r"from stage 1, whose net\.hidden"):
        sparring.train(envs.Echo, config="plan.toml")
    assert not Path("runs").exists()
