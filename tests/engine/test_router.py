import functools
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from kit import envs
from kit.learners import LEARNERS

import sparring
from sparring.core.actions import Discrete
from sparring.core.data import View
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec
from sparring.engine.router import Router, Rule
from sparring.maths.keys import derive
from sparring.nets.chooser import Chooser, QNetSettings

GROUP = GroupSpec("g", ("a",), (Field((1,)),), Discrete(5))
ROUTER = """
[[skill]]
player = "skills/first.safetensors"

[[skill]]
player = "skills/second.safetensors"
when = {{ {} }}
"""


class Turncoat(envs.Probe):
    """Six steps. It pays for the `early` action on the first two, and for the `late` one after."""

    def __init__(self, early=0, late=1):
        super().__init__(length=6)
        self.wanted = early, late

    def observe(self):
        return np.float32([0, self.time])

    def pay(self, action):
        return float(action == self.wanted[self.time >= 2])


def play(policy, signals):
    step, memory, steps = jax.jit(type(policy).__call__), policy.memory(1), []
    for signal in signals:
        view = View({"observation": np.float32([[[signal]]])}, None, *np.ones((2, 1, 1), bool))
        steps.append(step(policy, memory, view, derive(0)))
        memory = steps[-1][1]
    return steps


def skills(**net):
    return [Chooser(np.random.default_rng(seed), GROUP, QNetSettings(**net)) for seed in (0, 1)]


@pytest.mark.parametrize(
    ("margin", "control"),
    [(0.0, [0, 1, 0, 1, 0, 0, 0]), (0.5, [0, 1, 1, 1, 1, 0, 0]), (np.inf, [0, 1, 1, 1, 1, 1, 1])],
)
def test_a_margin_stops_the_flapping(margin, control):
    router = Router(skills(), (Rule(1, "observation", 0, 1, 1.0, margin),), 1)
    steps = play(router, [1.1, 0.9, 1.1, 0.9, 1.4, 1.6, 1.1])
    assert [memory[0].skill.item() for _, memory, _ in steps] == control
    facts = {name: value.item() for name, value in steps[-1][2]["facts"].items()}
    switches = np.count_nonzero(np.diff(control))
    assert facts == {"switched": 1, "switches": switches, "steps_to_handover": 1}


def test_a_skill_takes_over_with_its_frames_and_memory_warm():
    both, signals = skills(memory="gru", frames=3), [3, -1, 4, 1, -5, 9]
    routed = play(Router(both, (Rule(1, None, 0, -1, -3.5, 0.0),), 1), signals)
    first, second = (play(skill, signals) for skill in both)
    assert [step[0] for step in routed] == [step[0] for step in first[:4] + second[4:]]
    jax.tree.map(
        functools.partial(np.testing.assert_allclose, atol=1e-6), routed[3][1][1][1], second[3][1]
    )


def test_a_waiting_skill_remembers_the_action_that_was_really_taken():
    router = Router(skills(last_action=True), (Rule(1, None, 0, -1, -99.0, 0.0),), 1)
    for action, (_, memories), _ in play(router, [3, -1, 4]):
        assert memories[1].action == action + 1


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skills")
    for action, name in enumerate(["first", "second"]):
        game = functools.partial(Turncoat, action, action)
        run = LEARNERS["ppo"].train(game, 1000, out=folder / name)
        shutil.copy(run.path / "policy.safetensors", folder / f"{name}.safetensors")
    return folder


@pytest.fixture
def router(trained):
    def write(condition):
        shutil.copytree(trained, "路由/skills", dirs_exist_ok=True)
        Path("路由/r.TOML").write_text(ROUTER.format(condition), "utf-8-sig", newline="\r\n")
        return "路由/r.TOML"

    return write


@pytest.mark.parametrize("signal", ["Step", "observation[1]"])
def test_a_router_file_is_a_player_that_beats_its_skills(router, signal):
    path = router(f'signal = "{signal}", above = 1.5')
    result = sparring.evaluate(path, game=Turncoat, episodes=4)
    assert result.score == result.details["after_switching"]["score"] == 6
    assert result.facts == {"switched": 1, "switches": 1, "steps_to_handover": 2}
    alone = [f"路由/skills/{name}" for name in ("first", "second")]
    assert [sparring.evaluate(one, game=Turncoat, episodes=4).score for one in alone] == [2, 4]
    agent = sparring.load(path, game=Turncoat)
    for _ in range(2):
        agent.reset()
        assert [agent.predict([0, time]) for time in range(4)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ('signal = "observaton", above = 1', "Did you mean 'observation'"),
        ('signal = "observation", above = 1', r"observation\[0\] to observation\[1\]"),
        ('signal = "observation[2]", above = 1', r"observation\[0\] to observation\[1\]"),
        ('signal = "step"', "either `below` or `above`"),
        ('signal = "step", above = 1, margin = -1', "when.margin cannot be -1"),
    ],
)
def test_a_bad_condition_is_named(router, condition, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.evaluate(router(condition), game=Turncoat)


def test_a_router_file_never_runs_code_by_itself(router):
    Path("mine.py").write_text("open('imported', 'w').close()")
    with Path(path := router('signal = "step", above = 1')).open("a") as file:
        file.write('[game]\nname = "mine.py:make"\n')
    with pytest.raises(sparring.SparringError, match="--game"):
        sparring.evaluate(path)
    assert not Path("imported").exists()
