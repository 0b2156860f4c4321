"""Each loss on a batch small enough to work by hand.

Two agents with two actions play one step, which pays 1. Their inputs are their Q-values, which an
identity network passes on. The target network doubles them and swaps the two actions.
"""

import itertools

import equinox as eqx
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.actions import Discrete
from sparring.core.specs import GroupSpec
from sparring.learners.q import settings as q
from sparring.learners.q.losses import Batch, Part, Weights, loss
from sparring.learners.targets import Presence, targets
from sparring.maths.trees import replaced
from sparring.nets.chooser import QNet
from sparring.nets.layers import Dense
from sparring.nets.memory import Clock
from sparring.nets.mixers import VDN, Choice, Sizes
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Trunk

RNG = np.random.default_rng(0)
Q_VALUES = np.float32([[[1, 2], [4, 3]], [[5, 1], [2, 6]]])[:, None]
"""Played: 1 and 4. Next row, greedy: actions 0 and 1, which the target values at 2 and 4."""


def layer(weight, bias=0):
    weight = np.float32(weight)
    return Dense(weight, np.zeros(weight.shape[1], "f") + np.float32(bias))


def net(output):
    trunk = Trunk(RNG, 2, NetSettings(hidden=(2,), activation="relu"), None)
    return QNet(replaced(trunk, layers=[layer(np.eye(2))]), layer(output), None)


def sizes(agents=2, actions=2, state=1):
    return Sizes((GroupSpec("g", ("a",) * agents, (), Discrete(actions)),), state, features=2)


def constant(mlp, value):
    """The MLP with zero weights, so that it gives `value` whatever it is shown."""
    blank = jax.tree.map(np.zeros_like, mlp)
    bias = np.zeros_like(blank.layers[-1].bias) + np.float32(value)
    return eqx.tree_at(lambda m: m.layers[-1].bias, blank, bias)


def worked(mixer, kind=q.QSettings, mask=None, end=None, dead=False, target=True, **settings):
    alive = np.array([[[True, True]], [[end != "true", end != "true" and not dead]]])
    final = np.array([[[False]], [[end is not None]]])
    presence = Presence(alive, alive & ~final, alive & final, final)
    clock, action = Clock(np.zeros((2, 1), bool), presence.acts), np.int32([[[0, 0]]])
    mask = mask and np.array([[[[True] * 2] * 2], [mask]])
    part = Part(Q_VALUES, None, clock, mask, presence, action, np.ones((1, 1, 2), "f"))
    batch = Batch([part], np.ones((2, 1, 1, 1), "f"), np.ones((1, 1), bool))
    online, swapped = Weights([net(np.eye(2))], mixer), Weights([net([[0, 2], [2, 0]])], mixer)
    total, metrics = loss(
        online, swapped if target else None, batch, kind(gamma=0.5, **settings), False
    )
    return pytest.approx(float(total), rel=1e-5), np.array(metrics).tolist()


def test_independent_learners():
    assert worked(None)[0] == ((1 - 2) ** 2 + (4 - 3) ** 2) / 2
    assert worked(None, double=False)[0] == ((1 - 6) ** 2 + (4 - 7) ** 2) / 2
    assert worked(None, double=False, loss="huber")[0] == (4.5 + 2.5) / 2
    assert worked(None, target=False)[0] == ((1 - 3.5) ** 2 + (4 - 4) ** 2) / 2


def test_vdn():
    assert worked(VDN())[0] == (5 - (1 + 0.5 * 6)) ** 2
    assert worked(VDN(), end="cut")[0] == (5 - (1 + 0.5 * 6)) ** 2
    assert worked(VDN(), end="true")[0] == (5 - 1) ** 2
    assert worked(VDN(), dead=True)[0] == (5 - (1 + 0.5 * 2)) ** 2


@pytest.mark.parametrize("double", [True, False])
def test_the_targets_argmax_keeps_to_the_mask(double):
    only = [[False, True], [False, True]]
    assert worked(VDN(), mask=only, double=double)[0] == (5 - (1 + 0.5 * (10 + 4))) ** 2


def test_qmix():
    mixer = q.QMIXSettings(mixer_width=2).mixer(RNG, sizes())
    parts = {"first": [1, -2, 0.5, 0], "first_bias": [0, -5], "second": [-2, 1], "second_bias": 3}
    mixer = replaced(mixer, **{k: constant(getattr(mixer, k), v) for k, v in parts.items()})
    now = 2 * (1 + 0.5 * 4) + np.expm1(2 * 1 - 5) + 3
    later = 2 * (2 + 0.5 * 4) + np.expm1(2 * 2 - 5) + 3
    assert worked(mixer)[0] == (now - (1 + 0.5 * later)) ** 2


def qplex():
    mixer = q.QPLEXSettings(heads=2).mixer(RNG, sizes())
    parts = {
        "scale": [-2, 1],
        "shift": [1, 0],
        "head_weight": [4, -8],
        "agent_gate": 0,
        "action_gate": 0,
    }
    return replaced(mixer, **{k: constant(getattr(mixer, k), v) for k, v in parts.items()})


def test_qplex():
    # Each advantage is weighted by (4 + 8) / 2 / 2 = 3. The target's best values are 10 and 12.
    now = (2 * 2 + 1 + 4) + 3 * (2 * (1 - 2) + 0)
    later = (2 * 10 + 1 + 12) + 3 * (2 * (2 - 10) + (4 - 12))
    assert worked(qplex())[0] == (now - (1 + 0.5 * later)) ** 2


def test_qplex_trains_the_agents_through_the_plain_sum_alone():
    def total(values):
        choice = Choice(values, np.int32([0, 0]), None, np.ones(2, bool), None)
        return qplex()([choice], np.ones((1, 1), "f"))[0]

    assert jax.grad(total)(Q_VALUES[0, 0]).tolist() == [[2, 0], [1, 0]]


def test_qtran():
    """The joint value is 9 less 2 for each agent that plays action 1, and the offset is 0.5."""
    mixer = q.QTRANSettings().mixer(RNG, sizes())
    encoder = replaced(mixer.encoders[0], layers=[layer(np.eye(4))])
    joint = replaced(mixer.joint, layers=[layer([[0], [0], [0], [0], [-2]], 9)])
    mixer = replaced(mixer, encoders=[encoder], joint=joint, offset=constant(mixer.offset, 0.5))
    td, optimal, nonoptimal = (9 - (1 + 0.5 * 7)) ** 2, (6 - 7 + 0.5) ** 2, (5 - 9 + 0.5) ** 2
    total, metrics = worked(mixer, q.QTRANSettings)
    assert metrics == [td, 9, optimal, nonoptimal]
    assert total == td + optimal + 0.1 * nonoptimal

    def constraints(mixer):
        team = [Choice(Q_VALUES[0], np.int32([[0, 0]]), None, np.ones((1, 2), bool), Q_VALUES[0])]
        state = np.ones((1, 1, 1), "f")
        return sum(mixer.violations(team, state, mixer(team, state))).sum()

    slope = jax.grad(constraints)(mixer)
    assert not any(leaf.any() for leaf in jax.tree.leaves((slope.joint, slope.encoders)))
    assert slope.offset.layers[-1].bias == 2


def test_n_step_returns_by_hand():
    acts = np.ones((4, 1, 1), bool)
    reward, value = np.float32([1, 2, 4])[:, None, None], np.float32([9, 8, 16, 32])[:, None, None]
    found, _ = targets(
        Presence(acts, acts, ~acts, ~acts), reward, value, False, 0.5, 0.0, backups=2
    )
    assert found.ravel().tolist() == [1 + 1 + 4, 2 + 2 + 8, 4 + 16]


@pytest.mark.parametrize("kind", [q.VDNSettings, q.QMIXSettings, q.QPLEXSettings])
@given(seed=st.integers(0, 10**6))
def test_the_agents_greedy_actions_are_the_joint_optimum(kind, seed):
    rng = np.random.default_rng(seed)
    mixer = kind().mixer(rng, sizes(agents=3, actions=4, state=5))
    mixer = jax.tree.map(lambda leaf: rng.normal(size=leaf.shape).astype("f") / 2, mixer)
    mask = (rng.random((3, 4)) < 0.7) | np.eye(3, 4, dtype=bool)
    joint = np.array(list(itertools.product(range(4), repeat=3)))
    same = (rng.normal(size=(3, 4)), mask, rng.random(3) < 0.8, rng.normal(size=(1, 5)))
    values, masks, present, state = (np.broadcast_to(x, (64, *x.shape)) for x in same)
    every = Choice(values, joint, masks, present, None)
    legal = mask[np.arange(3), joint].all(-1)
    best = float(mixer([every], state)[legal].max())
    assert float(mixer([every.greedy()], state)[0, 0]) == pytest.approx(best, rel=1e-4, abs=1e-4)
