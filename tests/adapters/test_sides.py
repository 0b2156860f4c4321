"""Sides, turns, and Gymnasium environments for several agents."""

import functools

import numpy as np
import pytest
from kit import runs
from kit.learners import LEARNERS
from kit.outside import Duel, Sprint

import sparring
from sparring.adapters.host.sides import as_named, as_set
from sparring.runs.config import resolve

PPO = LEARNERS["ppo"]


@pytest.mark.parametrize(
    ("agents", "turns", "pay", "sides"),
    [
        ("adversary_0 adversary_1 agent_0", False, None, {"adversary": 2, "agent": 1}),
        ("red_0 red_1 blue_0", False, None, {"red": 2, "blue": 1}),
        ("team1_a team1_b team2_a", False, None, {"team1": 2, "team2": 1}),
        ("speaker_0 listener_0", False, None, {"agents": 2}),
        ("pursuer_0 pursuer_1", False, None, {"agents": 2}),
        ("reducer_0 blueprint_0", False, None, {"agents": 2}),
        ("player_0 player_1", False, [1, -1], {"player_0": 1, "player_1": 1}),
        ("player_0 player_1", False, [2, 1], {"agents": 2}),
        ("../x o", True, [], {"___x": 1, "o": 1}),
        ("player_0 player_1", True, [3, 3], {"agents": 2}),
    ],
)
def test_sides_are_found_from_names(agents, turns, pay, sides):
    found = as_named(agents.split(), turns, lambda: pay)
    assert {side: len(team) for side, team in found.items()} == sides


def test_the_opponent_follows_from_the_game_unless_a_side_is_named():
    def against(name, **settings):
        return resolve(name, settings).run.against

    assert against(Duel) == "self"
    assert against(Duel, run={"side": "player_1"}) is None
    assert against(functools.partial(Duel, shared=True)) is None
    assert against(Duel, game={"sides": "One"}) is None
    assert against("pettingzoo:mpe2.simple_push_v3") == "learner"


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ({"a": "player_*", "b": "player_1"}, "'player_1' on 2 sides"),
        ({"a": "player_0"}, "'player_1' on 0 sides"),
        ({"a": "player_*", "b": ["nobody"]}, "game.sides.b matches none"),
        ({"a/b": "player_*"}, "letters, digits"),
    ],
)
def test_bad_sides_are_explained(sides, message):
    with pytest.raises(sparring.SparringError, match=message):
        resolve(Duel, {"game": {"sides": sides}})


@pytest.mark.parametrize("ending", ["terminations", "truncations"])
def test_the_rows_of_a_turn_based_game(ending):
    settings = PPO.table(game__sides={"o": "player_0", "x": ["player_1"]}, run__against="learner")
    chunk = runs.chunk(runs.trainer(functools.partial(Duel, ending=ending), "ppo", settings))
    rows, episode, cut = chunk.rows, np.s_[1:4, :, 0], ending == "truncations"
    for group, acts in (("player_0", [1, 0, 0]), ("player_1", [0, 1, 0])):
        assert (acts == rows.views[group].acts[episode].T).all()
        assert ([1, 1, cut] == rows.views[group].alive[episode].T).all()
        assert ([0, 0, cut] == rows.cut[group][episode].T).all()
    first = 2 * chunk.actions["player_0"][1, :, 0] - 1
    assert (chunk.rewards["player_0"][episode] == [0 * first, first, 0 * first]).all()
    assert (chunk.rewards["player_1"][2, :, 0] == -first).all()


def test_self_play_learns_both_seats_of_tic_tac_toe():
    game = "pettingzoo:classic/tictactoe-v3"
    settings = {"eval.episodes": 200, "run.workers": 0}
    run = sparring.train(game, steps=30_000, set=settings)
    # Random play scores 0.30 in the first seat, and -0.30 in the second.
    assert run.evaluate(side="player_1").score > 0.7
    assert run.evaluate(side="player_2").score > 0.3


def test_tuples_with_a_list_of_rewards_are_several_agents():
    run = PPO.train(Sprint)
    assert run.score == (2 + 50) / 2
    actions = sparring.load(run).predict(Sprint().reset()[0])
    assert actions in Sprint.action_space


@pytest.mark.parametrize(
    ("game", "agents"),
    [("gym:lbforaging:Foraging-5x5-2p-1f-v3", 2), ("gym:minigrid:MiniGrid-DoorKey-5x5-v0", 1)],
)
def test_other_libraries_games_open(game, agents):
    result = sparring.evaluate("random", game=game, episodes=1)
    assert sum(group.size for group in result.spec.groups) == agents
    assert result.mean_length > 1


def test_no_agent_is_lost_to_a_side_of_the_same_name():
    assert as_set(["a-1", "a-2"], "each") == {"a_1": ["a-1"], "a_2": ["a-2"]}
    with pytest.raises(sparring.SparringError, match="'a-1' and 'a_1' would both be the side a_1"):
        as_set(["a-1", "a_1"], "each")
