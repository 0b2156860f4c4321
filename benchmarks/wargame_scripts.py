"""How `tactician` fares on held-out maps, from each side.

python benchmarks/wargame_scripts.py EPISODES SEED
"""

import sys

import sparring

if __name__ == "__main__":
    episodes, seed = map(int, sys.argv[1:])
    pairings = [("red", "script:tactician")]
    pairings += [(side, rival) for rival in ("script:rush", "random") for side in ("red", "blue")]
    for side, rival in pairings:
        result = sparring.evaluate(
            "script:tactician",
            game="wargame",
            side=side,
            against=rival,
            episodes=episodes,
            seed=seed,
        )
        draws = result.facts["draw"]
        print(
            f"as {side} against {rival}: wins {result.score:.3f}, draws {draws:.3f}, "
            f"{result.score / (1 - draws):.3f} of decided games"
        )
