"""Numbers that are not finite, masks, and the agent and copy axes."""

import functools
import itertools

import numpy as np
import pytest
from kit import envs, runs
from kit.learners import PROBED, every_family, every_learner
from safetensors.numpy import load_file

import sparring


@every_family
@pytest.mark.parametrize("field", ["reward", "observation"])
@pytest.mark.parametrize("value", ["nan", "inf", "1e39"])
def test_a_bad_number_is_named_and_never_stored(learner, field, value, tmp_path):
    options = {"game__field": field, "game__value": value, "eval__every": 10**9}
    with pytest.raises(sparring.SparringError, match=f"Poisoned gave .*'{field}'.* step 37 "):
        learner.train(envs.Poisoned, 5000, out="run", **options)
    stored = list(tmp_path.glob("run/checkpoints/*"))
    assert stored
    assert all(np.isfinite(array).all() for file in stored for array in load_file(file).values())


@every_family
def test_a_leftover_minibatch_of_one_is_harmless(learner):
    run = learner.train(envs.Echo, 100, run__copies=1, algo__rollout=33, algo__minibatch=32)
    assert all(np.isfinite(x).all() for x in load_file(run.path / "last.safetensors").values())


@every_family
@pytest.mark.parametrize("where", ["info", "observation", "method"])
def test_no_action_is_ever_illegal(learner, where):
    run = learner.train(functools.partial(envs.Masked, where))
    assert run.evaluate(sample=True, episodes=4).score == run.score == -5e6
    env = envs.Masked(where)
    for sample in (False, True):
        agent = sparring.load(run, sample=sample)
        for seed in range(20):
            obs, _ = env.reset(seed=seed)
            assert env.mask[agent.predict(obs, None if where == "observation" else env.mask)]


@every_family
def test_rows_keep_agents_and_copies_apart(learner):
    made = itertools.count(-1)  # The first one only shows its spaces.
    table = learner.table(run__copies=5)
    trainer = runs.trainer(lambda: envs.Team(copy=next(made)), learner.algo, table)
    chunk = runs.chunk(trainer)
    view, (copy, agent) = chunk.rows.views["agent"], np.indices((5, 12))
    assert (view.obs["observation"][1:] == np.stack([copy, agent], -1)).all()
    assert (chunk.rewards["agent"] == view.acts[:-1] * (100 * copy + agent)).all()
    if trainer.reads.state:
        assert (chunk.rows.state[1:, :, 0] == np.arange(5)).all()
        assert (chunk.rows.state[..., 1] == chunk.rows.time).all()


@every_learner
def test_each_agent_learns_its_own_action(learner):
    agents, steps = (12, 4000) if learner.algo in PROBED else (3, 1200)
    game = functools.partial(envs.Parity, agents, length=1)
    run = learner.train(game, steps, net__hidden=[32])
    assert run.score == 1
    actions = sparring.load(run).predict(game().reset()[0])
    assert actions == {f"agent_{index}": index % 2 for index in range(agents)}
