"""Searches for `tactician`'s weights by evolution strategies, and prints them as doctrine.toml.

python benchmarks/wargame_doctrine.py GENERATIONS SEED

It starts from the present doctrine, and plays `rush` and shaken copies of its earlier selves.
A new doctrine is a new opponent: raise the game's version with it.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

from sparring.games import play
from sparring.games.wargame import Options, make, scripts
from sparring.games.wargame.knowledge import knowledge

PAIRS, SPREAD, RATE, RUSH_SHARE = 256, 0.25, 0.014, 0.1


def margin(game, seed, doctrine, rival, rushes):
    def step(carry, _):
        episode, result, over = carry
        red, blue = (knowledge(episode.world, side) for side in range(2))
        theirs = scripts.tactician(game.board, blue, 1, rival)
        actions = {
            "red": scripts.tactician(game.board, red, 0, doctrine),
            "blue": jnp.where(rushes, scripts.rush(game.board, blue, 1), theirs),
        }
        episode, outcome = play.advance(game, episode, actions)
        result = jnp.where(over, result, outcome.facts["red_margin"])
        return (episode, result, over | (outcome.end > 0)), None

    start = play.begin(game, seed), jnp.int32(0), False
    return jax.lax.scan(step, start, length=game.spec.limit)[0][1]


def search(generations: int, rng: np.random.Generator) -> np.ndarray:
    game, margins = make(Options()), jax.jit(jax.vmap(margin, (None, 0, 0, 0, 0)))
    history, momentum = [scripts.DOCTRINE], 0.0
    for generation in range(generations):
        noise, shake = rng.standard_normal((2, PAIRS, *history[0].shape), np.float32)
        rivals = np.stack(history)[rng.integers(len(history), size=PAIRS)]
        rivals += SPREAD * shake * rng.random((PAIRS, 1, 1), np.float32)
        shared = rng.integers(2**30, 2**31, PAIRS, np.int32), rivals, rng.random(PAIRS) < RUSH_SHARE
        seeds, rivals, rushes = (np.concatenate([part, part]) for part in shared)
        tried = history[-1] + SPREAD * np.concatenate([noise, -noise])
        found = np.asarray(margins(game, seeds, tried, rivals, rushes))
        better, worse = (np.sign(found) + found / 200).reshape(2, PAIRS)
        slope = np.tensordot(better - worse, noise, 1) / np.linalg.norm(better - worse)
        momentum = 0.5 * momentum + slope
        rate = RATE * (1 - 0.8 * generation / generations)
        history.append((history[-1] + rate * momentum).astype(np.float32))
        wins = [(found[group] > 0).mean() for group in (rushes, ~rushes)]
        print(f"{generation}: rush {wins[0]:.2f}, earlier selves {wins[1]:.2f}", file=sys.stderr)
    return history[-1]


if __name__ == "__main__":
    generations, seed = map(int, sys.argv[1:])
    doctrine = search(generations, np.random.default_rng(seed))
    for name, weights in zip(scripts.CONCERNS, doctrine.tolist(), strict=True):
        print(f"{name} = {[round(weight, 2) for weight in weights]}")
