"""The planner, and learning."""

import itertools

import jax
import numpy as np
from pytest import approx

import sparring
from sparring.games.realm.tours import best_order


def planned(**options):
    return sparring.evaluate("script:planner", game="realm", episodes=8, set={"game": options})


def test_the_best_order_is_the_best_of_all_orders():
    order_of = jax.jit(best_order)
    for rng in map(np.random.default_rng, range(10)):
        points = rng.random((7, 2), np.float32)
        gaps = np.linalg.norm(points[:, None] - points, axis=-1)
        walks = np.array([(5, *order, 6) for order in itertools.permutations(range(5))])
        best = walks[gaps[walks[:, :-1], walks[:, 1:]].sum(1).argmin()]
        assert order_of(gaps[5, :5], gaps[:5, :5], gaps[6, :5]).tolist() == best[1:-1].tolist()


def test_the_planner_walks_the_shortest_tour(yard):
    result = planned(**yard, trigger_radius=250)
    assert (result.ends["goal"], result.facts["chests"]) == (8, 3)
    assert result.mean_length == approx((8 + 18 + 20 + 11 + 7 * 2**0.5) / 1.4, abs=2)


def test_the_planner_walks_round_the_goal_and_turns_home_in_time(files):
    sites = {2: (1, 4), 1: (10, 4), 3: (20, 4), 4: (79, 4)}
    options = files(np.ones((9, 80)), sites) | {"treasure_count": 2, "max_step": 60}
    result = planned(**options)
    assert (result.ends["goal"], result.facts["chests"]) == (8, 1)


def test_ppo_learns_to_collect_the_chests_and_arrive(yard):
    settings = {"run.copies": 64, "algo.minibatch": 256, "eval.episodes": 64}
    settings |= {"eval.periodic_episodes": 64, "game": yard | {"max_step": 100}}
    run = sparring.train("realm", steps=60_000, set=settings)
    assert (run.test.facts["arrived"], run.test.facts["chests"]) == (1, 3)
    assert run.test.mean_length < 55
