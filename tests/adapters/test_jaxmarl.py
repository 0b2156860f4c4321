import jax
import numpy as np
import pytest
from kit import runs
from kit.learners import LEARNERS

import sparring
from sparring.maths.keys import derive

jaxmarl = pytest.importorskip("jaxmarl")


def test_smax_is_played_as_jaxmarl_plays_it():
    trainer = runs.trainer("jaxmarl:smax/3m", "qmix", LEARNERS["qmix"].table(algo__rollout=104))
    env, seed = trainer.collector.game.env, trainer.collector.state.seeds[0]
    chunk = jax.tree.map(lambda leaf: leaf[1:, 0], runs.chunk(trainer)[:3])
    rows, view = chunk[0], chunk[0].views["ally"]
    obs, state = env.reset(derive(seed, 0))
    for time in range(np.argmax(rows.end > 0)):
        np.testing.assert_allclose(
            view.obs["observation"][time], [obs[a] for a in env.agents], atol=1e-3
        )
        actions = dict(zip(env.agents, chunk[1]["ally"][time], strict=True))
        assert all(env.get_avail_actions(state)[agent][action] for agent, action in actions.items())
        obs, state, rewards, dones, _ = env.step_env(derive(seed, time + 1), state, actions)
        assert rows.terms["ally"][time + 1, 0, 0] == pytest.approx(
            float(rewards["ally_0"]), abs=1e-5
        )
        assert dones["__all__"] == (rows.end[time + 1] > 0)
    assert dones["__all__"]
    assert trainer.side.score == "won"


def test_unlike_agents_with_continuous_actions_are_cut_by_the_clock():
    table = LEARNERS["mappo"].table(algo__rollout=32, game__action_type="Continuous")
    game = "jaxmarl:MPE_simple_speaker_listener_v4"
    rows = runs.chunk(runs.trainer(game, "mappo", table)).rows
    assert sorted(rows.cut) == ["listener", "speaker"]
    assert (rows.cut["listener"][1:, :, 0] == (rows.end[1:] > 0)).all()
    assert sparring.evaluate("random", game=game, episodes=4).ends == {
        "terminated": 0,
        "timeout": 4,
    }
