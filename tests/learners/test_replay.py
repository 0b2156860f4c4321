"""Frames that replay looks up, against those that the policy stacked."""

import jax
import numpy as np
import pytest
from kit import envs, runs
from kit.learners import LEARNERS

from sparring.core.data import Row, View
from sparring.core.spaces import Field
from sparring.learners.replay import Entry, Replay
from sparring.maths.trees import take
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings

ROWS, COPIES, AGENTS, FRAMES, ROLLOUT, CAPACITY = 60, 3, 2, 4, 6, 24
FIELDS = Field((), path=("tag",)), Field((2, 2), "uint8", ("picture",), image=True)


def history():
    """Rows with ends, cuts, waits and breaks, and each one's stack as the rows that it shows."""
    rng, shape = np.random.default_rng(0), (ROWS, COPIES, AGENTS)
    time, end = np.zeros((2, ROWS, COPIES), np.int32)
    acts, cut, stacks = rng.random(shape) < 0.6, np.zeros(shape, bool), {}
    tag = np.arange(np.prod(shape)).reshape(shape)
    for copy in range(COPIES):
        seen = [[], []]
        for row in range(ROWS):
            if row and not end[row - 1, copy] and rng.random() > 0.03:
                time[row, copy] = time[row - 1, copy] + 1
            else:
                seen = [[], []]
            if time[row, copy] and rng.random() < 0.08:
                end[row, copy], acts[row, copy], cut[row, copy] = 1, False, rng.random() < 0.5
            for agent, own in enumerate(tag[row, copy].tolist()):
                shown = [*seen[agent], own]
                stacks[own] = (shown[:1] * FRAMES + shown)[-FRAMES:]
                seen[agent] += [own] * int(acts[row, copy, agent])
    pictures = np.broadcast_to(tag[..., None, None], (*shape, 2, 2)).astype(np.uint8)
    view = View({"tag": tag.astype("f"), "picture": pictures}, None, acts | cut, acts)
    return Entry(Row({"g": view}, None, {}, {"g": cut}, None, time, end), {}, {}, {}), stacks


def test_drawn_stacks_are_those_played_and_only_lost_ones_are_left_out():
    entries, stacks = history()
    senses = Senses(FIELDS, AGENTS, NetSettings(frames=FRAMES, normalise=False, agent_id=False))
    replay = Replay.blank(take(entries, 0), CAPACITY, {"g": FRAMES})
    played, lost = entries.row.views["g"].acts.ravel(), 0

    @jax.jit
    def advance(replay, new):
        replay = replay.add(new)
        drawn, _ = replay.sequences(jax.random.key(0), 200, 2)
        view = drawn.row.views["g"]
        scene = senses(drawn.frames("g", senses), view.obs, view.acts)[1]
        return replay, (view.obs["tag"], view.acts, drawn.row.cut["g"], scene)

    for stop in range(ROLLOUT, ROWS + 1, ROLLOUT):
        replay, drawn = advance(replay, take(entries, np.s_[stop - ROLLOUT : stop]))
        tags, acts, cut, scene = jax.tree.map(np.array, drawn)
        tags = tags.astype(int)
        expected, valued = np.array([stacks[tag] for tag in tags.ravel()]), played[tags] | cut
        expected = expected.reshape(*tags.shape, FRAMES)
        gone = expected[..., 0] < (stop - CAPACITY) * COPIES * AGENTS
        whole = ~(gone & valued).any((0, 2))[:, None]
        assert (acts == played[tags] & whole).all()
        assert (scene.flat == expected)[valued & whole].all()
        assert (scene.pictures[0][..., 0, 0, :] == expected % 256)[valued & whole].all()
        lost += (~whole).sum()
    assert 0 < lost < 400


@pytest.mark.parametrize("algo", ["dqn", "td3"])
def test_a_frame_is_stored_once(algo):
    def size(frames):
        table = LEARNERS[algo].table(net__frames=frames)
        replay = runs.trainer(envs.Echo, algo, table).learning["agents"].replay
        return sum(leaf.nbytes for leaf in jax.tree.leaves(replay.entries))

    assert size(16) == size(1)
