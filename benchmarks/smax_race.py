"""Seconds until QMIX wins 70% of greedy games on SMAX 3m: ours, and JaxMARL's own.

    python benchmarks/smax_race.py CHECKOUT

CHECKOUT is a clone of JaxMARL, whose training scripts are not in its package. This Python needs
`jaxmarl`, `flashbax`, `hydra-core` and `wandb`. JaxMARL runs its own config for SMAX at width 64
and rate 5e-4. Both times run from the start of the process, with nothing compiled beforehand.
"""

import argparse
import json
import os
import runpy
import sys
import time
from pathlib import Path

from measure import measure, train

TARGET = 0.7
# Above the target, since the score that counts comes from other episodes than those that stop us.
STOP = "--stop-at 0.78 --set eval.episodes=256"


def race_jaxmarl(checkout: Path, seed: int, steps: float, patience: float) -> None:
    """Trains until the target or the end of our patience, and prints what it reached."""
    began = time.monotonic()
    import jax
    import wandb
    from omegaconf import OmegaConf

    folder = checkout / "baselines" / "QLearning"
    script = runpy.run_path(str(folder / "qmix_rnn.py"))
    config = OmegaConf.to_container(OmegaConf.load(folder / "config" / "alg" / "ql_rnn_smax.yaml"))
    config |= dict(
        MAP_NAME="3m", HIDDEN_SIZE=64, MIXER_EMBEDDING_DIM=32, MIXER_HYPERNET_HIDDEN_DIM=64
    )
    config |= dict(LR=5e-4, TOTAL_TIMESTEPS=steps, TEST_NUM_ENVS=64, WANDB_MODE="captured")

    def report(metrics: dict) -> None:
        score, spent = float(metrics["test_returned_won_episode"]), time.monotonic() - began
        if score >= TARGET or spent > patience or metrics["env_step"] >= steps - 2048:
            print(json.dumps({"score": score, "steps": int(metrics["env_step"])}), flush=True)
            os._exit(0)

    wandb.log = report
    env, _ = script["env_from_config"](config)
    jax.block_until_ready(jax.jit(script["make_train"](config, env))(jax.random.PRNGKey(seed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--steps", type=float, default=1e6, help="JaxMARL's budget")
    parser.add_argument("--patience", type=float, default=600, help="seconds to wait for JaxMARL")
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        race_jaxmarl(options.checkout, options.seed, options.steps, options.patience)
    ours = train(f"jaxmarl:smax/3m --algo qmix --seed {options.seed} {STOP}", cold=True)
    theirs = measure([sys.executable, *sys.argv, "--peer"])
    print("| QMIX on SMAX 3m | Seconds | Steps | Win rate |\n|---|---|---|---|")
    for name, run in (("sparring", ours), ("JaxMARL", theirs)):
        print(
            f"| {name} | {run.seconds:.0f} | {run.result['steps']:,} | {run.result['score']:.2f} |"
        )


if __name__ == "__main__":
    main()
