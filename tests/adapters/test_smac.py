import sys
import types
from pathlib import Path

import jax
import numpy as np
import pytest
from kit import runs
from kit.learners import LEARNERS

import sparring

TABLE = LEARNERS["qmix"].table(algo__rollout=40)


def test_a_pymarl_style_loop_runs():
    env, rng = sparring.make_smac("battle/3m", seed=0), np.random.default_rng(0)
    sizes = {"n_agents": 3, "n_actions": 9, "obs_shape": 30, "state_shape": 48, "episode_limit": 60}
    assert env.get_env_info() == sizes
    obs, state = env.reset()
    assert (np.shape(obs), state.shape, obs[0].dtype) == ((3, 30), (48,), np.float32)
    with pytest.raises(AssertionError, match="Agent 1 cannot perform action 6"):
        env.step([1, 6, 1])
    terminated = False
    while not terminated:
        legal = [np.flatnonzero(env.get_avail_agent_actions(agent)) for agent in range(3)]
        _, terminated, info = env.step([rng.choice(actions[:2]) for actions in legal])
    assert info == {"battle_won": False, "dead_allies": 3, "dead_enemies": 0}
    assert env.get_avail_actions() == [[1] + [0] * 8] * 3
    assert (env.get_stats()["battles_game"], env.get_stats()["win_rate"]) == (1, 0)


def test_out_through_smac_and_back_gives_the_compiled_chunks():
    inside = runs.trainer("battle/3m", "qmix", TABLE)
    outside = runs.trainer(
        lambda: sparring.make_smac("battle/3m"), "qmix", TABLE | {"net.normalise": False}
    )
    for number in range(2):
        ours, theirs = (runs.chunk(trainer, number) for trainer in (inside, outside))

        def shared(chunk):
            rows = chunk.rows
            return (
                rows.views,
                rows.state,
                rows.cut,
                rows.time,
                rows.end > 0,
                chunk.rewards,
                chunk.actions,
            )

        jax.tree.map(
            lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), shared(ours), shared(theirs)
        )
    assert ours.rows.end.any()


class Scripted:
    """Ends each episode with a given result, as SMAC's source does in that case."""

    force_restarts = 0

    def __init__(self, length, result):
        self.length, self.result = length, result

    def get_env_info(self):
        return {"n_agents": 2, "n_actions": 3, "obs_shape": 1, "state_shape": 1, "episode_limit": 4}

    def reset(self):
        self.time = 0

    def step(self, actions):
        assert actions[0] in (1, 2) and actions[1] == 0
        self.time += 1
        return self.result if self.time == self.length else (0.0, False, {"battle_won": False})

    def get_obs(self):
        return [[self.time], [0]]

    def get_state(self):
        return [self.time]

    def get_avail_actions(self):
        return [[0, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("length", "result", "end", "bootstraps"),
    [
        (4, (1, True, {"battle_won": True}), "win", False),
        (2, (0, True, {"battle_won": False, "dead_allies": 2}), "loss", False),
        (4, (0, True, {"battle_won": False, "dead_allies": 2}), "loss", False),
        (4, (0, True, {"battle_won": False, "dead_allies": 1}), "timeout", True),
        (2, (0, True, {}), "restart", True),
        (3, (None, 0, False, True, {}), "timeout", True),
    ],
)
def test_smacs_ends_are_told_apart(length, result, end, bootstraps):
    found = sparring.evaluate("random", game=lambda: Scripted(length, result), episodes=2)
    assert (found.ends[end], found.score) == (2, end == "win")
    rows = runs.chunk(runs.trainer(lambda: Scripted(length, result), "qmix", TABLE)).rows
    assert rows.cut["allies"][1 + length, 0].tolist() == [bootstraps, False]


@pytest.fixture
def packages(monkeypatch):
    """Installs stand-in modules, given as their attributes by name."""

    def install(**modules):
        for name, attributes in modules.items():
            module = types.ModuleType(name := name.replace("__", "."))
            vars(module).update(attributes, __path__=[])
            monkeypatch.setitem(sys.modules, name, module)

    return install


def test_what_is_missing_for_starcraft_is_named(packages):
    def refused(game, message):
        with pytest.raises(sparring.SparringError, match=message):
            sparring.train(game)

    refused("smac:3m", r"pip install git\+https://github.com/oxwhirl/smac\.git")
    refused("smacv2:3m", "protoss_5_vs_5")
    packages(smac={})
    refused("smac:3m", "hyper-parameter tuner")
    packages(
        smac__env={"StarCraft2Env": Scripted},
        smac__env__starcraft2__maps__smac_maps={"get_smac_map_registry": lambda: ["3m"]},
        pysc2__run_configs={"get": lambda: Path("StarCraftII/Versions").stat()},
    )
    refused("smac:3mm", "Did you mean '3m'")
    refused("smac:3m", "StarCraft II was not found.*SC2PATH")
    assert not Path("runs").exists()


def test_smacv2_is_made_with_its_published_settings(packages):
    made = []
    wrapper = lambda **options: made.append(options) or Scripted(2, (1, True, {"battle_won": True}))  # noqa: E731
    packages(
        smacv2__env={"StarCraftCapabilityEnvWrapper": wrapper}, pysc2__run_configs={"get": dict}
    )
    assert sparring.evaluate("random", game="smacv2:zerg_10_vs_11", episodes=1).score == 1
    teams = made[0]["capability_config"]
    assert (made[0]["map_name"], teams["n_units"], teams["n_enemies"]) == ("10gen_zerg", 10, 11)
    assert (
        dict(zip(*map(teams["team_gen"].get, ["unit_types", "weights"]), strict=True))["baneling"]
        == 0.1
    )
