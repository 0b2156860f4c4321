import contextlib

import gymnasium
import numpy as np
import pytest

import sparring
from sparring.adapters import sources
from sparring.adapters.host import atari
from sparring.adapters.host.console import as_frame
from sparring.core.data import Reads
from sparring.runs import config

ale_py = pytest.importorskip("ale_py")
PONG = "gym:ale_py:ALE/Pong-v5"


def opened(name, copies, **options):
    game = atari.open_game(name, options)
    return game, contextlib.closing(game.open(copies, Reads(frozenset(["agent"]))))


def step(batch, actions, seeds):
    return batch.step({"agent": np.int32(actions)[:, None]}, np.int32(seeds))


def test_names_are_found_in_any_case_and_run_no_code():
    for name in (PONG, "gym:ALE/Pong-v5", "GYM:ale/pong-V5", "gym:ALE_PY:ale/PONG-v5"):
        assert sources.canonical(name) == PONG and not sources.runs_code(name)
    with pytest.raises(sparring.SparringError, match=f"Did you mean '{PONG}'"):
        sources.canonical("gym:ALE/Pong")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"frame_skip": 2}, "Did you mean 'game.frameskip'"),
        ({"frameskip": 0}, "game.frameskip cannot be 0"),
        ({"frameskip": True}, "game.frameskip cannot be True"),
        ({"repeat_action_probability": 2}, "cannot be 2"),
        ({"stack_num": 4}, "net.frames"),
        ({"reward_clipping": False}, "reward.env=1"),
    ],
)
def test_a_bad_option_is_named(option, message):
    with pytest.raises(sparring.SparringError, match=message):
        atari.open_game(PONG, option)


def test_rows_are_ale_pys_own_episode_with_clipped_rewards_and_the_true_score():
    game, opening = opened("gym:ALE/SpaceInvaders-v5", 2)
    theirs = gymnasium.make_vec("ALE/SpaceInvaders-v5", 1, reward_clipping=False)
    rng, points, over = np.random.default_rng(0), [], False
    with opening as batch:
        row, stack = step(batch, [0, 0], [7, -1]), theirs.reset(seed=7)[0]
        view = row.views["agent"]
        while not over:
            assert (view.obs["observation"][0, 0, 0] == stack[0, -1]).all()
            assert (row.end[0], row.time[0], view.acts[0]) == (0, len(points), True)
            action = rng.integers(game.spec.groups[0].action.count, size=1)
            stack, (paid,), (over,), _, _ = theirs.step(action)
            row = step(batch, [action[0], 0], [8, -1])
            assert row.terms["agent"][:, 0].tolist() == [[min(paid, 1), paid], [0, 0]]
            points.append(paid)
        assert max(points) > 1 and row.facts[:, 0].tolist() == [sum(points), 0]
        assert row.end.all() and not view.alive.any() and not row.cut["agent"].any()
        assert row.time[1] == 0 and not view.obs["observation"][1].any()
        row = step(batch, [0, 0], [8, -1])
        assert (row.end[0], row.time[0], row.facts[0, 0]) == (0, 0, 0)


def test_an_episode_depends_on_its_seed_alone_and_its_limit_is_a_cut():
    game, opening = opened(PONG, 2, max_num_frames_per_episode=1.2e2)

    def play(batch, seeds):
        frames = [
            step(batch, [2 + time % 2] * 2, seeds).views["agent"].obs["observation"].copy()
            for time in range(game.spec.limit + 1)
        ]
        return np.stack(frames, 1)

    with opening as batch:
        first, second = play(batch, [1, 2]), play(batch, [2, 1])
        assert (first == second[::-1]).all() and (first[0] != first[1]).any()
        row = batch.row
        assert row.end.tolist() == [game.spec.end_code("timeout")] * 2 and row.time[0] == 30
        assert row.cut["agent"].all() and row.views["agent"].alive.all()
        assert not row.views["agent"].acts.any()


def test_the_picture_is_the_screen_behind_the_frame():
    _, opening = opened(PONG, 1)
    with opening as batch:
        assert batch.picture() is None
        for seed in (1, 2):
            batch.interrupt()
            for time in range(25):
                row = step(batch, [2 + time % 7 // 4], [seed])
            screen, frame = batch.picture(), row.views["agent"].obs["observation"][0, 0]
            assert screen.shape == (210, 160, 3)
            assert np.abs(as_frame(screen, (1, 84, 84)) - frame.astype(int)).mean() < 2


def test_screens_and_stacks_become_the_frame_that_was_trained_on():
    plain = atari.open_game(PONG, {"img_height": 42, "img_width": 40}).make()
    assert isinstance(plain, gymnasium.Env)
    frame = plain.reset(seed=3)[0]
    assert frame in plain.observation_space
    assert (as_frame(frame, frame.shape) == frame).all()
    stacks = gymnasium.make_vec("ALE/Pong-v5", 1).reset(seed=3)[0]
    for given in (plain.render(), stacks, stacks[0], stacks[0, -1]):
        assert np.abs(as_frame(given, frame.shape) - frame.astype(int)).mean() < 2
    for bad in (np.concatenate([stacks, stacks]), frame / 255, np.zeros(128, np.uint8)):
        with pytest.raises(sparring.SparringError, match="An Atari policy"):
            as_frame(bad, frame.shape)
    with pytest.raises(sparring.SparringError, match="6 actions, not 6"):
        plain.step(6)


def test_the_screen_follows_a_second_episode_with_the_same_seed():
    plain, screens = atari.open_game(PONG, {}).make(), []
    for action in (2, 3, 2):
        plain.reset(seed=3)
        for _ in range(10):
            plain.step(action)
        screens.append(plain.render())
    assert (screens[0] != screens[1]).any()
    assert (screens[0] == screens[2]).all()


def test_the_paper_preset_is_the_nature_cnn():
    run = config.resolve(PONG, {"run": {"preset": "paper"}})
    assert run.net.recipe_for(run.side.groups[0].observation) == (
        "CNN 32@8x8/4-64@4x4/2-64@3x3/1 on 4 frames (84 x 84, grey, bytes), MLP 512"
    )


def test_pong_trains_and_its_policy_plays_ale_pys_frames():
    settings = {"run.copies": 2, "algo.rollout": 8, "net.convolutions": [[2, 8, 8]]}
    settings |= {"net.hidden": [8], "eval.episodes": 1, "eval.periodic_episodes": 1}
    run = sparring.train("gym:ALE/Pong-v5", steps=10, set=settings | {"eval.max_steps": 100})
    assert run.score in (-1, -2)
    env = gymnasium.make_vec("ALE/Pong-v5", 1, stack_num=1, img_height=42, img_width=40)
    assert sparring.load(run).predict(env.reset(seed=0)[0][0]) in range(6)
    for env in (gymnasium.make_vec("ALE/Pong-v5", 1), gymnasium.make("ALE/Pong-v5")):
        assert sparring.load(run).predict(env.reset(seed=0)[0]) in range(6)
    assert "CNN 2@8x8/8 on 4 frames (42 x 40, grey, bytes)" in run.recipe
