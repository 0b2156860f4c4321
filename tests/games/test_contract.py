"""What every built-in game must do."""

import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import sparring
from sparring import games
from sparring.core.data import Reads
from sparring.core.rows import blank_row
from sparring.games import play
from sparring.runs.arena import open_arena

FIRSTS = [family.names[0] for family in games.families()]
CASES = [
    *((name, {}) for name in FIRSTS),
    ("pursuit", {"actions": "discrete", "observation": "global", "evaders": 2, "pursuers": 1}),
    ("pursuit", {"boundary": "open", "sight": 3, "message_size": 2, "flank": "sector"}),
]
every_game = pytest.mark.parametrize(("name", "options"), CASES, ids=str)


@every_game
def test_rows_are_as_the_spec_says(name, options):
    game = open_arena(name, options, {}).game
    reads = Reads(frozenset(group.name for group in game.spec.groups), state=True)
    row = jax.eval_shape(lambda seed: play.describe(game, play.begin(game, seed), None, reads), 0)
    shapes = [
        jax.tree.map(lambda leaf: (leaf.shape, leaf.dtype), one)
        for one in (row, blank_row(game.spec, reads))
    ]
    assert shapes[0] == shapes[1]
    assert {term for side in game.spec.sides for term in side.terms} == set(dict(game.spec.weights))


@every_game
def test_it_passes_gymnasiums_checker(name, options):
    env = sparring.make_gymnasium(name, **options)
    check_env(env, skip_render_check=True)
    assert env.reset(seed=0)[0] in env.observation_space


@every_game
def test_it_passes_pettingzoos_tests(name, options):
    parallel_api_test(env := sparring.make_pettingzoo(name, against="learner", **options))
    parallel_seed_test(lambda: sparring.make_pettingzoo(name, **options))
    env.reset(seed=0)
    assert env.state() in env.state_space


def test_a_lone_agent_gets_plain_spaces_and_bad_actions_are_refused():
    env = sparring.make_gymnasium("pursuit", side="evader", actions="discrete", directions=4)
    check_env(env, skip_render_check=True)
    assert (env.observation_space.shape, env.action_space.n) == ((24,), 4)
    env.reset(seed=0)
    for action in (4, -1, 0.5, np.nan):
        with pytest.raises(sparring.SparringError, match="not in the action space of evader_0"):
            env.step(action)


def test_a_masked_out_action_is_replaced_and_reported():
    env = sparring.make_gymnasium("battle/3m")
    env.reset(seed=0)
    obs, *_, info = env.step([1, 6, 4])
    assert info["replaced"] == ["ally_1"]
    env.reset(seed=0)
    stopped, *_, info = env.step([1, 1, 4])
    assert "replaced" not in info
    assert (obs == stopped).all()


def test_a_team_needs_one_action_for_each_agent():
    env = sparring.make_gymnasium("battle/3m")
    env.reset(seed=0)
    for action in (1, [1, 1], [1, 1, 1, 1]):
        with pytest.raises(sparring.SparringError, match="step takes 3 actions"):
            env.step(action)
