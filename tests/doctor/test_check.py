import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from kit.broken import Corridor, Flock, Walk
from kit.envs import Poisoned, Probe, Target
from pettingzoo.classic.tictactoe import tictactoe

import sparring
from sparring.analysis.doctor import sample
from sparring.cli import main


def altered(kind, method, change, **options):
    """An environment whose `method` gives `change(env, result)` in place of its result."""

    def replacement(self, *arguments, **keywords):
        return change(self, getattr(kind, method)(self, *arguments, **keywords))

    return lambda: type("Altered", (kind,), {method: replacement})(**options)


def rewritten(env, seen):
    buffer = vars(env).setdefault("buffer", seen)
    buffer[:] = seen
    return buffer


def stepping(kind=Walk, **changes):
    """Changes to the five values that `step` returns, by name."""
    names = "seen", "reward", "terminated", "truncated", "info"

    def change(env, result):
        return tuple(changes.get(n, lambda x: x)(x) for n, x in zip(names, result, strict=True))

    return altered(kind, "step", change)


class Bounded(Walk):
    observation_space = spaces.Box(-1, 1, (2,))


class Labelled(Walk):
    observation_space = spaces.Discrete(3)

    def observe(self):
        return self.place


class Pair(gymnasium.Env):
    """Two agents behind Tuple spaces, with a choice and a quantity each."""

    observation_space = spaces.Tuple([Walk.observation_space] * 2)
    action_space = spaces.Tuple([spaces.Dict(go=spaces.Discrete(2), far=spaces.Box(0, 1, ()))] * 2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.places, self.time = self.np_random.random((2, 2), np.float32), 0
        return self.observe(), {}

    def step(self, actions):
        self.places += [[action["go"], action["far"]] for action in actions]
        self.time += 1
        return self.observe(), list(self.places[:, 0]), False, self.time == 9, {}

    def observe(self):
        return tuple(self.places.copy())


class Forgetful(tictactoe.raw_env):
    """Sets the rewards, but never adds them to what `last` gives."""

    def _accumulate_rewards(self):
        pass


class Shapeless(Corridor):
    def observe(self, world):
        views, state = super().observe(world)
        return {"walker": views["walker"]._replace(obs={"observation": world[0]})}, state


def refuse():
    raise RuntimeError("no licence")


NOISE = np.random.default_rng(0)
BROKEN = {
    "deaf": (lambda: Walk("deaf"), "actions-ignored", "no observation changed"),
    "unpaid": (lambda: Walk("unpaid"), "constant-reward", "was 0"),
    "unscaled": (lambda: Walk("unscaled"), "large-observations", "observation[0]"),
    "blind": (lambda: Walk("blind"), "constant-observations", "2 of the 2"),
    "one seed": (lambda: Walk("one seed"), "shared-evaluation", "4 different seeds"),
    "noisy": (stepping(reward=lambda x: x + NOISE.random()), "unseeded", "after 1 steps"),
    "rich": (stepping(reward=lambda x: x * 1e5), "reward-scale", "largest reward"),
    "reused": (altered(Walk, "observe", rewritten), "reused-arrays", "was changed"),
    "out of bounds": (Bounded, "outside-space", "-1 to 1"),
    "bad label": (Labelled, "outside-space", "whole numbers from 0 to 2"),
    "broadcast": (stepping(seen=lambda x: x[0]), "outside-space", "float32[]"),
    "doubles": (stepping(seen=np.float64), "outside-space", "is float64"),
    "no flag": (stepping(terminated=lambda x: None), "broken-contract", "None as terminated"),
    "no info": (stepping(info=lambda x: None), "broken-contract", "None as its info"),
    "hidden limit": (lambda: Probe(length=10), "limit-as-end", "at step 10"),
    "old gym": (altered(Walk, "step", lambda env, x: x[:4]), "cannot-play", "old Gym"),
    "no pair": (altered(Walk, "reset", lambda env, x: x[0]), "cannot-play", "old Gym"),
    "nan": (lambda: Poisoned("reward", "nan"), "cannot-play", "at step 37"),
    "raises": (stepping(reward=lambda x: refuse()), "cannot-play", "no licence"),
    "unmade": (refuse, "cannot-play", "no licence"),
    "not a game": (dict, "cannot-play", "returned a dict"),
    "wrong names": (
        stepping(Flock, reward=lambda paid: {name.upper(): x for name, x in paid.items()}),
        "broken-contract",
        "'BIRD_0'",
    ),
    "unannounced": (
        stepping(Flock, truncated=lambda flags: dict.fromkeys(flags, False)),
        "broken-contract",
        "is not finished but left",
    ),
    "unpaid turns": (Forgetful, "broken-contract", "last() paid"),
    "shared tuple": (
        altered(Pair, "observe", lambda env, _: tuple(env.places)),
        "reused-arrays",
        "was changed",
    ),
    "no spec": (type("Unspecified", (Corridor,), {"spec": None}), "cannot-play", "NoneType"),
    "compiled": (Shapeless, "cannot-play", "the spec says"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_game_draws_its_finding(name):
    make, kind, words = BROKEN[name]
    findings = sparring.check(make).findings
    assert any(finding.id == kind and words in finding.evidence for finding in findings), findings


@pytest.mark.parametrize("game", [Walk, Target, Flock, Pair, tictactoe.env, Corridor])
def test_a_sound_game_draws_none(game):
    diagnosis = sparring.check(game)
    assert [finding for finding in diagnosis.findings if finding.id != "slow"] == []
    assert diagnosis.examined["episodes"] > 0 < diagnosis.examined["steps_per_second"]


def test_a_game_without_an_end_is_reported(monkeypatch):
    monkeypatch.setattr(sample, "STEPS", 512)
    assert "endless" in [one.id for one in sparring.check(lambda: Probe(length=-1)).findings]


def test_the_trace_shows_each_step_as_the_game_played_it(capsys):
    command = ["check", f"{Path(__file__).parents[1] / 'kit' / 'broken.py'}:Corridor", "--trace"]
    main([*command, "--set", "game.goal=10", "--set", "reward.step=0.5", "--json"])
    trace = json.loads(capsys.readouterr().out)["trace"]
    parts = [step["agents"]["walker"] for step in trace]
    places = np.array([10 * part["observation"]["observation"][0] for part in parts])
    assert np.diff(places) == pytest.approx([2 * part["action"] - 1 for part in parts[:-1]])
    assert {part["reward"]["step"] for part in parts} == {-0.5}
    assert [step["end"] is None for step in trace] == [True] * (len(trace) - 1) + [False]
    main(command)
    assert "action: " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("game", "setting", "message"),
    [
        ("missing.py:make", "reward.env=1", "There is no file"),
        ("pettingzoo:no_such_module", "reward.env=1", "No module named"),
        ("gym:CartPole-v1", "game.max_episode_step=9", "Did you mean"),
        ("gym:CartPole-v1", "reward.evn=2", "Did you mean"),
        ("pursuit", "algo.gamma=0.9", "Unknown table"),
    ],
)
def test_a_wrong_name_is_the_users_mistake_and_no_finding(game, setting, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.check(game, set=[setting])
