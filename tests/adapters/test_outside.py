import importlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from kit import envs, runs
from kit.learners import LEARNERS

import sparring
from sparring import SparringError

PPO = LEARNERS["ppo"]


class Nested(envs.Echo):
    """Its arrays are reused, its keys come in any order, and its labels start at -1."""

    observation_space = spaces.Dict(
        label=spaces.Discrete(2, start=-1),
        more=spaces.Tuple(
            [spaces.Box(-9, 9, ()), spaces.MultiDiscrete([[2, 3]]), spaces.MultiBinary(2)]
        ),
    )
    action_space = spaces.Discrete(2, start=-1)
    reused = np.zeros(2, np.int8)

    def observe(self):
        self.reused[:] = self.time
        parts = [("label", self.bit - 1), ("more", (0.5, np.array([[1, 2]]), self.reused))]
        return dict(parts[:: 1 if self.episode % 2 else -1])

    def pay(self, action):
        return super().pay(action + 1)


def test_nested_spaces_and_labels_with_a_start():
    rows = runs.chunk(runs.trainer(Nested, "ppo", PPO.table())).rows
    assert (rows.views["agent"].obs["more/2"][..., 0, 0] == rows.time).all()
    agent = sparring.load(PPO.train(Nested, 1000))
    more = (0.5, [[1, 2]], [0, 0])
    assert [agent.predict({"more": more, "label": label}) for label in (-1, 0)] == [-1, 0]


@pytest.mark.parametrize("algo", ["ippo", "mappo"])
def test_unlike_agents_train_and_act_in_their_own_spaces(algo):
    from mpe2 import simple_speaker_listener_v4

    game = "pettingzoo:mpe2.simple_speaker_listener_v4"
    run = sparring.train(game, algo=algo, steps=200, set=PPO.table(game__max_cycles=5))
    assert (run.test.ends, run.test.mean_length) == ({"terminated": 0, "timeout": 4}, 5)
    env = simple_speaker_listener_v4.parallel_env()
    actions = sparring.load(run).predict(env.reset(seed=0)[0])
    assert [actions[agent] in env.action_space(agent) for agent in env.agents] == [True, True]


def test_predict_plays_the_episodes_that_evaluation_plays():
    run = PPO.train("GYM:cartpole-v1", 2000, net__memory="gru", net__frames=2)
    agent, env, lengths = sparring.load(run), gymnasium.make("CartPole-v1"), []
    for seed in run.test.seeds.tolist():
        (obs, _), over = env.reset(seed=seed), False
        agent.reset()
        lengths.append(0)
        while not over:
            obs, _, terminated, truncated, _ = env.step(agent.predict(obs))
            over, lengths[-1] = terminated or truncated, lengths[-1] + 1
    assert lengths == run.test.played.length.tolist()


def test_a_script_that_reads_the_whole_state_cannot_be_loaded():
    with pytest.raises(SparringError, match="script:flee reads the game's whole state"):
        sparring.load("script:flee", game="pursuit")


def test_predict_refuses_what_it_cannot_use():
    agent = sparring.load("random", game=envs.Masked)
    for obs, mask, message in [
        ([1, 1, 1], None, r"shape \(3,\)"),
        ([1, np.nan], None, "not finite"),
        ([1, 1], None, "action masks"),
        ([1, 1], np.zeros(1500), "at least one legal"),
    ]:
        with pytest.raises(SparringError, match=message):
            agent.predict(obs, mask)


def test_a_file_may_import_its_neighbours_and_return_a_compiled_game():
    folder = Path("我的 游戏")
    folder.mkdir()
    (folder / "neighbour_of_mine.py").write_text("STEPS = 7")
    source = """from neighbour_of_mine import STEPS
from sparring.games.pursuit import Options, Pursuit
def make(more=0): return Pursuit(Options(max_steps=STEPS + more))
"""
    (folder / "env.py").write_text(source, "utf-8-sig", newline="\r\n")
    result = sparring.evaluate(
        "random", game="我的 游戏/env.py:make", episodes=2, set="game.more=1"
    )
    assert result.mean_length == 8


def broken(**attributes):
    return type("Broken", (envs.Probe,), attributes)


ONE = envs.Probe()


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (broken(reset=lambda self: np.ones(2)), "old Gym.*GymV21"),
        (broken(step=lambda self, action: (np.ones(2), 0, False, {})), "old Gym.*truncated"),
        (type("Env", (), {"__module__": "gym.core"}), "old Gym"),
        (broken(observe=lambda self: np.ones(3)), r"shape \(3,\), but its space has \(2,\)"),
        (broken(pay=lambda self, action: 1 / 0), r"step 1 .*ZeroDivisionError.*test_outside\.py"),
        (broken(reset=lambda self, seed: np.ones(2)), r"\(observation, info\)"),
        (broken(info=lambda self: {"action_mask": [self.time < 2, 0]}), "no legal action.*step 2"),
        (lambda: ONE, "same environment"),
        (lambda: gymnasium.make_vec("CartPole-v1", 2), "a single gymnasium.Env"),
        ("pettingzoo:no_such_module", "No module named 'no_such_module'"),
        ("nowhere.py:make", "no file"),
        (f"{runs.ENVS}:Ech", "Did you mean 'Echo'"),
        (runs.ENVS, "Name the function"),
    ],
)
def test_a_broken_environment_is_explained(game, message):
    with pytest.raises(SparringError, match=message):
        sparring.evaluate("random", game=game, episodes=2)


def test_a_run_finds_a_modules_function_again_but_not_a_lambda(monkeypatch):
    Path("my_games.py").write_text("from kit.envs import Probe\ndef make(): return Probe()")
    monkeypatch.syspath_prepend(Path.cwd())
    make = importlib.import_module("my_games").make
    assert sparring.evaluate(PPO.train(make).path).score == 5
    with pytest.raises(SparringError, match=r"Give it again: game=\.\.\."):
        sparring.evaluate(PPO.train(lambda: make()).path)
