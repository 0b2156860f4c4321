"""Steps a second of every learner on every kind of game that it fits, with the `fast` preset.

    python benchmarks/learners.py [GAME ...]

A learner that is another under a second name on that game, as `iql` is `dqn`, is left out.
"""

import contextlib
import itertools
import sys
import time

import sparring.api  # noqa: F401 (it sets the process up as it is for users)
from sparring.learners import ALGORITHMS
from sparring.runs import assembly, config

GAMES = {
    "gymnax:Acrobot-v1": "compiled",
    "battle/2s_vs_1sc": "compiled team",
    "gym:Taxi-v4": "outside",
    "gym:MountainCarContinuous-v0": "outside, continuous",
    "pettingzoo:mpe2.simple_reference_v3": "outside team",
    "pettingzoo:pettingzoo.classic.connect_four_v3": "in turns",
    "gym:ale_py:ALE/Breakout-v5": "pixels",
}
ALONE = ["ppo", "a2c", "dqn", "ddpg", "td3"]
TEAMS = ["mappo", "vdn", "qmix", "qplex", "qtran", "maddpg", "matd3"]
SECONDS = 1.0


def rate(game: str, algo: str) -> float:
    """Over whole rounds, once the learner has begun to update."""
    trainer = assembly.build_trainer(config.resolve(game, {"algo": {"name": algo}}), None)
    rounds = (trainer.round(number, 0.5, bool) for number in itertools.count())
    with contextlib.closing(trainer.collector):
        next(one for one in rounds if one.metrics[trainer.side.name]["updates"])
        next(rounds)
        began, steps = time.perf_counter(), 0
        while (seconds := time.perf_counter() - began) < SECONDS:
            steps += next(rounds).steps
    return steps / seconds


def main(games: list[str]) -> None:
    print(f"| Game | Kind | {' | '.join(ALONE + TEAMS)} |\n{'|---' * (len(ALONE + TEAMS) + 2)}|")
    for game in games:
        side = config.resolve(game, {}).side
        team = sum(group.size for group in side.groups) > 1
        cells = [
            f"{rate(game, algo):,.0f}"
            if ALGORITHMS[algo].fits(side) and (team or algo in ALONE)
            else ""
            for algo in ALONE + TEAMS
        ]
        print(f"| `{game}` | {GAMES.get(game, '')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(GAMES))
