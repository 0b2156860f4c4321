import csv
import functools
import io
from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.games.pursuit import Options, Pursuit, rewards, rules, scripts
from sparring.maths.keys import derive
from sparring.maths.trees import take
from sparring.runs.config import resolve

GAME = Pursuit()
FAR = [[1, 1], [1, 2], [2, 1]]
step = jax.jit(lambda game, world, actions: game.step(world, actions, None))
observe = jax.jit(Pursuit.observe)


def world(pursuers=FAR, evaders=((8, 8),), velocity=(0, 0), time=0, game=GAME):
    start = rules.begin(game.options, np.float32(pursuers), np.float32(evaders))
    start = jax.tree.map(np.asarray, start)
    moving = start.evaders._replace(velocity=start.evaders.velocity + np.float32(velocity))
    return start._replace(evaders=moving, time=np.int32(time))


@functools.cache
def against_flee(player):
    return sparring.evaluate(player, game="pursuit", episodes=2000)


def game_with(**options):
    return Pursuit(Options(**options))


def seen(game, moment, group):
    return np.array(observe(game, moment)[0][group].obs["observation"])


def play(start, evader=(0, 0), pursuer=(0, 0), game=GAME):
    actions = {"evaders": evader, "pursuers": pursuer}
    teams = {"evaders": start.evaders, "pursuers": start.pursuers}
    return step(game, start, {g: 0 * teams[g].position + np.float32(a) for g, a in actions.items()})


def close(found, expected):
    np.testing.assert_allclose(np.squeeze(found), expected, atol=1e-5)


def test_velocity_moves_first_and_actions_are_clipped():
    after, _ = play(world(), evader=(5, -0.5))
    close(after.evaders.velocity, [0.2, -0.1])
    close(after.evaders.position, [8.02, 7.99])


def test_the_norm_of_the_velocity_is_capped():
    after, _ = play(world(velocity=(0.7, 1.0)), evader=(1, 1))
    close(after.evaders.velocity, [0.72, 0.96])


def test_a_wall_stops_only_the_motion_into_it():
    after, _ = play(world(evaders=[(9.95, 5)], velocity=(1, 0.5)))
    close(after.evaders.position, [10, 5.05])
    close(after.evaders.velocity, [0, 0.5])


def test_discrete_actions_are_directions():
    actions = {"pursuers": np.int32([1, 6, 8]), "evaders": np.int32([2])}
    after, _ = step(GAME, world(), actions)
    close(after.pursuers.velocity, [[0, 0.2], [-0.2, -0.2], [0, 0]])


@pytest.mark.parametrize(
    ("gap", "time", "end"), [(0.59, 0, 1), (0.61, 0, 0), (0.61, 499, 2), (0.59, 499, 1)]
)
def test_capture_is_tested_after_the_move_and_beats_the_clock(gap, time, end):
    _, outcome = play(world(evaders=[(2 + gap, 1)], velocity=(-1, 0), time=time))
    assert outcome.end == end
    assert (
        outcome.terms["pursuers"]["capture"] == -outcome.terms["evaders"]["capture"] == (end == 1)
    )


def test_caught_evaders_drop_out_and_the_last_ends_the_episode():
    game = Pursuit(Options(evaders=2))
    after, outcome = play(world(evaders=[(2.3, 1), (8, 8)]), game=game)
    assert (after.evaders.alive.tolist(), outcome.end) == ([False, True], 0)
    assert not game.observe(after)[0]["evaders"].obs["observation"][0].any()
    assert play(after, game=game)[1].terms["pursuers"]["capture"] == 0


def test_terms_by_hand():
    _, outcome = play(world([(1, 5), (4, 5), (9, 5)], [(6, 5)], time=499), pursuer=(1, 0))
    pursuers = [outcome.terms["pursuers"][name] for name in rewards.TERMS["pursuers"]]
    close(pursuers, [0, 0.02, 0.02 / 3, 0, -1, -0.98, 0, 0, 0])


@pytest.mark.parametrize(("degrees", "flanked"), [(110, 0), (140, 1), (170, 0)])
def test_holding_a_flank_pays_only_under_the_textbook_rule(degrees, flanked):
    angle = np.radians(degrees)
    start = world([(7, 5), (5 + 2 * np.cos(angle), 5 + 2 * np.sin(angle)), (0, 0)], [(5, 5)])
    textbook = Pursuit(Options(flank="every_step"))
    assert play(start, game=textbook)[1].terms["pursuers"]["flank"] == flanked
    assert play(start)[1].terms["pursuers"]["flank"] == 0


def test_the_partial_observation_by_hand():
    start = world([(2, 1), (2, 9), (1, 1)], [(5, 5)], velocity=(1.2, 0), time=125)
    own, opponent = [-0.6, -0.8, 0, 0, 0.2, 0.75], [0.6, 0.8, 0.5, 0.5, 0, 1]
    mates = [-0.1, 0, 0, 0, 1, 0, 0.8, 0, 0, 1]
    close(GAME.observe(start)[0]["pursuers"].obs["observation"][0], own + opponent + mates)


def test_starts_are_apart_inside_the_margin_and_at_rest():
    starts = jax.vmap(GAME.reset)(jax.random.split(derive(0), 2000))
    pursuers, evaders = np.array(starts.pursuers.position), np.array(starts.evaders.position)
    assert 3 <= np.linalg.norm(pursuers - evaders, axis=-1).min() < 3.01
    close([pursuers.min().round(1), pursuers.max().round(1)], [1, 9])
    assert not starts.evaders.velocity.any()


@given(st.integers(0, 10**6), st.sampled_from(["partial", "global"]))
def test_features_stay_in_range(seed, mode):
    rng = np.random.default_rng(seed)
    anywhere = world(
        rng.uniform(0, 10, (3, 2)), rng.uniform(0, 10, (1, 2)), rng.uniform(-0.8, 0.8, 2)
    )
    views, state = observe(game_with(observation=mode), anywhere)
    assert (
        max(np.abs(x).max() for x in [state, *(v.obs["observation"] for v in views.values())])
        < 1.42
    )


@pytest.mark.parametrize(
    ("player", "rate", "length"),
    [("random", 0, 500), ("script:chase", 0.81, 149), ("script:intercept", 1, 64)],
)
def test_the_scripts_match_an_independent_model_of_the_rules(player, rate, length):
    result = against_flee(player)
    assert result.score == pytest.approx(rate, abs=0.03)
    assert result.mean_length == pytest.approx(length, rel=0.1)


def test_the_speed_ratio_sets_the_evaders_top_speed():
    for options in ({"speed_ratio": 0.25, "pursuer_speed": 2}, {"evader_speed": 0.5}):
        after, _ = play(world(velocity=(1, 0)), game=game_with(**options))
        close(after.evaders.velocity, [0.5, 0])


@pytest.mark.parametrize("mode", ["partial", "global"])
def test_an_opponent_out_of_sight_leaves_no_trace_but_in_the_state(mode):
    game = game_with(sight=3, observation=mode)
    here, there = world(), world(evaders=[(5.1, 1)], velocity=(1, 0))
    assert (seen(game, here, "pursuers") == seen(game, there, "pursuers")).all()
    assert (seen(game, here, "evaders") == seen(game, world([(4, 8)] * 3), "evaders")).all()
    assert (observe(game, here)[1] != observe(game, there)[1]).any()


def test_each_agent_sees_to_the_radius_and_an_evader_knows_when_it_is_seen():
    near, game = world(evaders=[(4.9, 1)]), game_with(sight=3)
    close(seen(game, near, "pursuers")[:, 6:12], [[0] * 6, [0] * 6, [1, 0, 0.29, 0, 0, 1]])
    assert (seen(game, near, "evaders")[0, -1], seen(game, world(), "evaders")[0, -1]) == (1, 0)
    everyone = seen(game_with(sight=3, observation="global"), near, "evaders")
    close(everyone[0, 6:], [0] * 10 + [-0.29, 0, 0, 0, 1])


@pytest.mark.parametrize(
    ("second", "caught"), [((4.6, 5), 1), ((4.9, 5.4), 1), ((5.1, 5.4), 0), ((4.4, 5), 0)]
)
def test_a_two_sided_capture_needs_two_in_reach_and_a_right_angle_apart(second, caught):
    start = world([(5.4, 5), second, (1, 1)], [(5, 5)])
    assert play(start, game=game_with(capture="two_sided"))[1].end == caught


def test_an_evader_escapes_by_an_open_boundary_even_from_within_reach():
    game = game_with(boundary="open")
    _, outcome = play(world([(9.7, 5), *FAR[1:]], [(9.95, 5)], velocity=(1, 0)), game=game)
    assert outcome.end == game.spec.end_code("escape")
    paid = [outcome.terms[side][term] for term in ("escape", "capture") for side in rewards.TERMS]
    close(np.hstack(paid), [-1, 1, 0, 0])
    close([outcome.facts[name] for name in game.spec.facts], [0, 1, 0, 500])


def test_a_pursuer_pays_five_for_leaving_and_only_once():
    game = game_with(boundary="open")
    after, first = play(world([(0.01, 5), *FAR[1:]]), pursuer=(-1, 0), game=game)
    _, second = play(after, pursuer=(-1, 0), game=game)
    weight = dict(game.spec.weights)["boundary"]
    close([weight * one.terms["pursuers"]["boundary"] for one in (first, second)], [-5, 0])


def test_running_for_the_edge_nearly_always_beats_intercept():
    result = sparring.evaluate(
        "script:intercept", game="pursuit", episodes=1000, set=["game.boundary=open"]
    )
    assert result.ends["escape"] == pytest.approx(970, abs=20)
    assert result.facts["survived"] == result.ends["escape"] / 1000


def test_facts_with_evaders_caught_at_different_times_and_one_escaped():
    game = game_with(evaders=3, boundary="open")
    start = world(evaders=[(2.3, 1), (2.65, 1), (0.25, 8)], velocity=(-1, 0), time=9)
    outcomes = []
    for _ in range(3):
        start, outcome = play(start, game=game)
        outcomes.append(outcome)
    assert [one.end for one in outcomes] == [0, 0, game.spec.end_code("escape")]
    assert [one.terms["pursuers"]["capture"] for one in outcomes] == [1, 1, 0]
    facts = [outcome.facts[name] for name in game.spec.facts]
    close(facts, [2 / 3, 1 / 3, 10.5, np.float32(10 + 11 + 500) / 3])


def test_steps_to_capture_is_a_mean_over_the_episodes_with_a_capture():
    result = against_flee("script:chase")
    lengths, won = result.played.length, result.played.score == 1
    assert 0 < won.mean() < 1
    assert result.facts["steps_to_capture"] == pytest.approx(lengths[won].mean())
    assert result.facts["survival_time"] == pytest.approx(lengths.mean())
    result.write_csv(file := io.StringIO())
    lines = csv.DictReader(file.getvalue().splitlines())
    assert [line["steps_to_capture"] != "" for line in lines] == won.tolist()
    missed = replace(result, played=take(result.played, ~won))
    assert missed.facts == {"captured": 0, "survived": 1, "survival_time": 500}


@pytest.mark.parametrize("mode", ["partial", "global"])
def test_team_mates_hear_a_message_on_the_next_step(mode):
    game = game_with(pursuers=4, message_size=1, observation=mode)
    start = world([(1, 1), (1, 5), (1, 2), (1, 3)], game=game)
    said = np.float32([[0, 0, 0.9], [0, 0, 7], [0, 0, -0.4], [0, 0, 0.3]])
    after, _ = step(game, start, {"pursuers": said, "evaders": np.zeros((1, 2), "f")})
    assert not seen(game, start, "pursuers")[:, -3:].any()
    close(seen(game, after, "pursuers")[0, -3:], [-0.4, 0.3, (1 - 0.4 + 0.3) / 3])
    close(seen(game, after, "evaders")[0, 6:], seen(game, start, "evaders")[0, 6:])


def test_a_discrete_action_is_a_direction_and_a_word():
    game = game_with(actions="discrete", directions=4, message_size=2)
    assert [group.action.count for group in game.spec.groups] == [12, 4]
    actions = {"pursuers": np.int32([1, 5, 10]), "evaders": np.int32([0])}
    after, _ = step(game, world(game=game), actions)
    close(after.pursuers.velocity, [[0, 0.2], [0, 0.2], [-0.2, 0]])
    close(after.messages, [[0, 0], [1, 0], [0, 1]])


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_scripts_play_as_ever_and_keep_silent(actions):
    game = game_with(message_size=2, actions=actions)
    thrust = jax.jit(scripts.chase)(game, world([(1, 8)] * 3, game=game))
    after, _ = step(game, world(game=game), {"pursuers": thrust, "evaders": thrust[:1, :2]})
    close(after.pursuers.velocity, [[0.2, 0]] * 3)
    close(after.messages, np.zeros((3, 2)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_distance": 12}, r"only 11.31 apart\. Lower game\.start_distance"),
        ({"start_margin": 5}, "under half of game.size"),
        ({"pursuer_starts": [[1, 1]]}, "it has 1, and game.pursuers is 3"),
        ({"evader_starts": [[11, 1]]}, r"\[11, 1\], which is outside the square"),
        ({"pursuer_starts": FAR, "evader_starts": [[4, 1]]}, "a pursuer 2 from an evader"),
        ({"evader_starts": [[5, 5]], "start_distance": 5.7}, "leave the other side no spot"),
        ({"speed_ratio": 2, "evader_speed": 3}, "Give only one"),
        ({"capture": "two_sided", "pursuers": 1}, "two_sided needs at least 2 pursuers"),
        ({"message_size": 1, "pursuers": 1}, "message_size needs at least 2 pursuers"),
    ],
)
def test_impossible_settings_are_refused_with_the_reason(options, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.make_pettingzoo("pursuit", **options)


def many_starts(count=200, **options):
    starts = jax.jit(jax.vmap(game_with(**options).reset))(jax.random.split(derive(0), count))
    pursuers, evaders = np.array(starts.pursuers.position), np.array(starts.evaders.position)
    return pursuers, evaders, np.linalg.norm(pursuers[:, :, None] - evaders[:, None], axis=-1)


@pytest.mark.parametrize(("teams", "distance"), [((30, 10), 3), ((3, 1), 11.3)])
def test_crowded_starts_are_legal_and_varied(teams, distance):
    *sides, gaps = many_starts(pursuers=teams[0], evaders=teams[1], start_distance=distance)
    assert gaps.min() >= distance - 1e-5
    for places in sides:
        assert 1 <= places.min() < places.max() <= 9
        close(np.round(places.mean((0, 1)) / 2.5), [2, 2])
        if distance == 3:
            assert len(np.unique(places.reshape(-1, 2), axis=0)) > 0.99 * places.size / 2


def test_either_side_or_both_can_start_at_fixed_places():
    pursuers, evaders, gaps = many_starts(evader_starts=((5, 5),))
    assert (evaders == 5).all()
    assert 3 - 1e-5 <= gaps.min() < 3.05
    close([pursuers.min().round(1), pursuers.max().round(1)], [1, 9])
    pursuers, evaders, _ = many_starts(pursuer_starts=((1, 2),) * 3, evader_starts=((10, 5),))
    assert (pursuers == [1, 2]).all()
    assert (evaders == [10, 5]).all()


SECTORS = game_with(flank="sector", evaders=2)


def test_the_sector_reward_by_hand():
    # The first turns atan(0.02 / 2) away from the second, of the 120 degrees that are its share.
    start = world([(7, 5), (5, 7), (5, 3)], [(5, 5), (0, 0)])
    _, outcome = play(start, pursuer=[(0, -1), (0, 0), (0, 0)], game=SECTORS)
    turn = np.arctan(0.01) / np.radians(120)
    close(outcome.terms["pursuers"]["sector"], [-turn, turn, -turn])
    assert outcome.terms["pursuers"]["flank"] == 0
    assert not SECTORS.spec.side("pursuers").shared_reward


@given(st.integers(0, 10**6))
def test_the_sector_reward_sums_to_nothing_around_any_loop(seed):
    rng = np.random.default_rng(seed)
    loop = [world(rng.uniform(0, 10, (3, 2)), rng.uniform(0, 10, (2, 2))) for _ in range(4)]
    pay = jax.jit(rewards.terms, static_argnums=0)
    paid = [pay(SECTORS.options, loop[at - 1], loop[at], False) for at in range(4)]
    close(sum(one["pursuers"]["sector"] for one in paid), [0, 0, 0])


def rewards_of(preset, capture_from):
    """The pursuers' rewards when they escort a slow evader, and close in from a given step."""
    places = {"pursuer_starts": [[8, 4], [2, 4], [5, 9]], "evader_starts": [[5, 5]]}
    arena = resolve("pursuit", {"run": {"preset": preset}, "game": places}).arena
    terms, ends = escort(arena.game, capture_from)
    rewards = sum(arena.rewards[name] * np.array(value) for name, value in terms.items())
    length = np.flatnonzero(ends)[0] + 1
    return rewards[:length], arena.game.spec.ends[ends[length - 1] - 1]


@jax.jit
def escort(game, capture_from):
    stations = np.float32([[0.75, -0.27], [-0.75, -0.27], [0, 1.5]])

    def advance(now, _):
        evader, pursuers = now.evaders, now.pursuers
        target = evader.position + stations * (now.time < capture_from)
        thrust = 2 * (target - pursuers.position) + 2 * (evader.velocity - pursuers.velocity)
        circling = 0.05 * jax.numpy.cos(now.time / 10 + np.float32([[0, np.pi / 2]]))
        after, outcome = game.step(now, {"pursuers": thrust, "evaders": circling}, None)
        return after, (outcome.terms["pursuers"], outcome.end)

    return jax.lax.scan(advance, game.reset(derive(0)), length=game.options.max_steps)[1]


@pytest.mark.parametrize("gamma", [1, 0.99])
@pytest.mark.parametrize(("preset", "best"), [("fast", "capture"), ("paper", "escort")])
def test_only_the_textbook_rewards_pay_more_for_escorting_than_capturing(preset, best, gamma):
    plays = [rewards_of(preset, capture_from) for capture_from in (0, 450, 500)]
    assert [end for _, end in plays] == ["capture", "capture", "timeout"]
    at_once, late, never = (paid @ gamma ** np.arange(len(paid)) for paid, _ in plays)
    if best == "capture":
        assert at_once > late > never
    else:
        assert at_once < min(late, never)
