"""Steps a second on equal work, beside Stable-Baselines3 and SBX.

    python -m venv .venv-peers && .venv-peers/bin/pip install -r benchmarks/peers.txt
    python benchmarks/speed.py --peers .venv-peers/bin/python

Everyone has the sizes of RL Baselines3 Zoo, which are our `paper` preset. The first quarter of each
run, which holds start-up and compiling, is left out. Our rate includes logging and snapshots.
Only `ppo-pong-fast` is not equal work: it sets our `fast` preset against the same peer.
"""

import argparse
import json
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from measure import measure, train

PEERS = {"SB3": "stable_baselines3", "SBX": "sbx"}
NO_EVALUATION = "--set eval.every=1e12 --set eval.episodes=1 --set eval.periodic_episodes=1"


@dataclass(frozen=True)
class Work:
    algo: str
    env: str
    copies: int
    steps: int
    settings: dict[str, Any]
    """In the peers' words."""
    preset: str = "paper"
    libraries: tuple[str, ...] = tuple(PEERS)
    longer: int = 1
    """How many times as many steps we take."""


PONG = Work(
    "PPO",
    "ale_py:ALE/Pong-v5",
    8,
    16_000,
    dict(
        n_steps=128, batch_size=256, n_epochs=4, learning_rate=2.5e-4, clip_range=0.1, ent_coef=0.01
    ),
    libraries=("SB3",),
)

WORK = {
    "ppo-cartpole": Work(
        "PPO",
        "CartPole-v1",
        8,
        100_000,
        dict(
            n_steps=32, batch_size=256, n_epochs=20, gamma=0.98, gae_lambda=0.8, learning_rate=1e-3
        ),
    ),
    "ppo-lunarlander": Work(
        "PPO",
        "LunarLander-v3",
        16,
        80_000,
        dict(n_steps=1024, batch_size=64, n_epochs=4, gamma=0.999, gae_lambda=0.98, ent_coef=0.01),
    ),
    "dqn-cartpole": Work(
        "DQN",
        "CartPole-v1",
        1,
        20_000,
        dict(
            learning_rate=2.3e-3,
            batch_size=64,
            buffer_size=100_000,
            learning_starts=1000,
            target_update_interval=10,
            train_freq=256,
            gradient_steps=128,
            exploration_fraction=0.16,
            exploration_final_eps=0.04,
            policy_kwargs=dict(net_arch=[256, 256]),
        ),
    ),
    "ppo-pong": PONG,
    "ppo-pong-fast": replace(PONG, preset="fast", longer=4),
}


def ours(work: Work) -> tuple[float, float]:
    steps = work.steps * work.longer
    options = f"--algo {work.algo} --preset {work.preset} --steps {steps} {NO_EVALUATION}"
    measured = train(f"gym:{work.env} {options}")
    lines = [line for line in measured.result["lines"] if line["steps"] >= steps / 4]
    first, last = lines[0], next(line for line in lines if line["steps"] == lines[-1]["steps"])
    return (last["steps"] - first["steps"]) / (
        last["seconds"] - first["seconds"]
    ), measured.megabytes


def theirs(work: Work, python: str, library: str) -> tuple[float, float]:
    script = str(Path(__file__).with_name("peer.py"))
    sizes = [work.algo, work.env, str(work.copies), str(work.steps), json.dumps(work.settings)]
    measured = measure([python, script, library, *sizes])
    return measured.result["rate"], measured.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--libraries", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=1, help="report the median of this many")
    options = parser.parse_args()
    print(f"| Work | sparring | {' | '.join(options.libraries)} | Ratio to the fastest |")
    print("|---" * (len(options.libraries) + 3) + "|")
    for name in options.only:
        work, rounds = WORK[name], []
        if not (libraries := [peer for peer in options.libraries if peer in work.libraries]):
            continue
        for _ in range(options.repeats):
            peers = [theirs(work, options.peers, PEERS[peer]) for peer in libraries]
            rounds.append([ours(work), *peers])
        medians = [statistics.median_low(column) for column in zip(*rounds, strict=True)]
        shown = {
            who: f"{rate:,.0f} ({megabytes:.0f} MB)"
            for who, (rate, megabytes) in zip(["ours", *libraries], medians, strict=True)
        }
        cells = " | ".join(shown.get(who, "") for who in ["ours", *options.libraries])
        ratio = medians[0][0] / max(rate for rate, _ in medians[1:])
        print(f"| {work.algo}, {work.env}, `{work.preset}` | {cells} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
