"""Every legal space is learned, or refused before training."""

import functools

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from kit import envs, runs
from kit.learners import LEARNERS, every_family
from kit.outside import Copy

import sparring
from sparring import SparringError
from sparring.adapters.host.spaces import action, fields
from sparring.core.actions import from_env

PPO = LEARNERS["ppo"]
MIXED = spaces.Dict(
    kind=spaces.MultiDiscrete([[2, 3]], start=[[-1, 5]]),
    more=spaces.Tuple([spaces.Box(2, 4, ()), spaces.MultiBinary([2, 1])]),
)
WANTED = [
    {"kind": np.array([[-1, 7]]), "more": (np.array(2.5, "f"), np.int8([[0], [1]]))},
    {"kind": np.array([[0, 5]]), "more": (np.array(3.5, "f"), np.int8([[1], [1]]))},
]

leaves = st.sampled_from(
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([[2, 3]], start=[[-1, 5]]),
        spaces.MultiBinary([2, 2]),
        spaces.Box(-2, 3, (2,), np.int64),
        spaces.Box(2, 4, ()),
        spaces.Box(-1, 0, (2, 1), np.float64),
    ]
)
nested = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("zab"), inner, min_size=1).map(spaces.Dict)
    ),
    max_leaves=5,
)


@given(nested, st.integers(0, 99))
def test_any_action_survives_the_trip_to_a_policy_and_back(space, seed):
    space.seed(seed)
    own, sample = action(space), space.sample()
    flat = from_env(own, sample, None, "a test")
    (back,) = own.to_env(flat[None].astype(np.float32 if own.axes else np.int32))
    assert back in space
    assert np.allclose(spaces.flatten(space, back), spaces.flatten(space, sample), atol=1e-6)


@every_family
def test_labels_and_actions_count_from_their_start(learner):
    class Shifted(Copy):
        def info(self):
            return {"action_mask": np.arange(3) != (self.shown + 1) % 3}

    run = learner.train(
        lambda: Shifted(spaces.Discrete(3, start=-1), [-1, 0, 1]), 4000, algo__learning_rate=3e-3
    )
    agent = sparring.load(run)
    legal = [[1, 0, 1], [1, 1, 0], [0, 1, 1]]
    assert [agent.predict(label, legal[label + 1]) for label in (-1, 0, 1)] == [-1, 0, 1]


@every_family
def test_a_mixed_action_is_learned_or_refused_by_name(learner):
    game = functools.partial(Copy, MIXED, WANTED)
    if "ppo" not in learner.algo:
        with pytest.raises(SparringError, match=r"parts kind, more/0, more/1.*These fit it: ppo"):
            learner.train(game)
        return
    run = learner.train(game, 6000)
    assert run.score > 0.98
    chosen = sparring.load(run).predict(0)
    assert chosen in MIXED
    assert chosen["kind"].tolist() == [[0, 5]]
    sparring.record(run, game=game, episodes=64, out="data")
    settings = {"net.hidden": [16], "algo.learning_rate": 0.02, "eval.episodes": 8}
    assert sparring.clone("data", game=game, steps=8000, set=settings).score > 0.97


@pytest.mark.parametrize("form", [np.concatenate, tuple])
def test_each_of_several_choices_keeps_to_its_mask(form):
    class Twice(envs.Probe):
        action_space = spaces.MultiDiscrete([2, 3])

        def info(self):
            return {"action_mask": form([np.int8([self.time % 2, 1 - self.time % 2]), [0, 1, 1]])}

        def pay(self, action):
            return float(action[0] == 1 - self.time % 2 and action[1] > 0)

    assert sparring.evaluate("random", game=Twice, episodes=16).score == 5
    assert set(runs.metrics(PPO.train(Twice), "train/score")) == {5}


def test_a_nest_of_boxes_is_one_box_and_a_lone_choice_is_discrete():
    assert action(spaces.Dict(a=spaces.Box(0, 1, (2,)), b=spaces.Box(5, 6, ()))).high == (1, 1, 6)
    assert action(spaces.Tuple([spaces.MultiDiscrete([4])])).count == 4


def test_unbounded_actions_stay_finite():
    class Open(envs.Probe):
        action_space = spaces.Box(np.float32([-np.inf, 3]), np.float32([np.inf, np.inf]))

        def pay(self, action):
            return float(np.isfinite(action).all() and action[1] >= 3)

    assert set(runs.metrics(PPO.train(Open), "train/score")) == {5}


def test_text_is_left_out_with_a_notice(caplog):
    space = spaces.Dict(remark=spaces.Text(5), place=spaces.Discrete(3))
    assert [field.name for field in fields(space)] == ["place"]
    assert "'remark' of the observation is text" in caplog.text


@pytest.mark.parametrize(
    ("read", "space", "message"),
    [
        (fields, spaces.Text(5), "observation is a Text"),
        (fields, spaces.Dict(a=spaces.Sequence(spaces.Discrete(2))), "'a' of the obs.* Sequence"),
        (action, spaces.Tuple([spaces.Discrete(2), spaces.Text(5)]), "'1' of the action is a Text"),
        (action, spaces.Box(0, 10**9, (1,), np.int64), "1,000,000,001 possible values"),
    ],
)
def test_an_unsupported_part_is_named(read, space, message):
    with pytest.raises(SparringError, match=message):
        read(space)


class Careless(envs.Echo):
    """If it `reuses`, it rewrites its arrays in place and shuffles its keys."""

    observation_space = spaces.Dict(
        big=spaces.Box(-9, 9, (1000,)),
        bit=spaces.Box(-9, 9, (2,)),
        action_mask=spaces.MultiBinary(2),
    )

    def __init__(self, reuses):
        super().__init__(length=3, shown=3)
        self.reuses, self.held = reuses, self.observation_space.sample()

    def observe(self):
        values = {"big": self.time, "bit": super().observe(), "action_mask": [1, self.time != 1]}
        for key, value in values.items():
            self.held[key][:] = value
        if not self.reuses:
            return {key: array.copy() for key, array in self.held.items()}
        return dict(list(self.held.items())[:: 1 if self.total % 2 else -1])


@every_family
def test_reused_arrays_and_the_order_of_keys_change_nothing(learner):
    tidy, careless = (learner.train(functools.partial(Careless, one)) for one in (False, True))
    assert runs.weights(tidy) == runs.weights(careless)
