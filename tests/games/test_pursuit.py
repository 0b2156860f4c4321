import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.games.pursuit import Options, Pursuit, rewards
from sparring.games.pursuit.rules import Bodies, World
from sparring.maths.keys import derive

GAME = Pursuit()
FAR = [[1, 1], [1, 2], [2, 1]]
step = jax.jit(lambda game, world, actions: game.step(world, actions, None))


def world(pursuers=FAR, evaders=((8, 8),), velocity=(0, 0), time=0):
    def bodies(places, velocity):
        position = np.float32(places)
        still = np.zeros_like(position)
        return Bodies(position, still + np.float32(velocity), still, np.ones(len(places), bool))

    return World(bodies(pursuers, (0, 0)), bodies(evaders, velocity), np.int32(time))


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
    close(pursuers, [0, 0.02, 0.02 / 3, 0, -1, -0.98])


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
    views, state = jax.jit(Pursuit.observe)(Pursuit(Options(observation=mode)), anywhere)
    assert (
        max(np.abs(x).max() for x in [state, *(v.obs["observation"] for v in views.values())])
        < 1.42
    )


@pytest.mark.parametrize(
    ("player", "rate", "length"),
    [("random", 0, 500), ("script:chase", 0.81, 149), ("script:intercept", 1, 64)],
)
def test_the_scripts_match_an_independent_model_of_the_rules(player, rate, length):
    result = sparring.evaluate(player, game="pursuit", episodes=2000)
    assert result.score == pytest.approx(rate, abs=0.03)
    assert result.mean_length == pytest.approx(length, rel=0.1)


def test_settings_that_leave_no_start_are_refused():
    with pytest.raises(sparring.SparringError, match=r"Lower game\.start_distance"):
        sparring.make_pettingzoo("pursuit", start_distance=11)
