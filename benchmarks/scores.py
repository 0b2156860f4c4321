"""What commands reach and how long they take, start-up and final evaluation included.

    python benchmarks/scores.py "gym:CartPole-v1" "pursuit --algo mappo" --seeds 5

The first seed of each command starts with an empty compile cache.
"""

import argparse
import statistics

from measure import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commands", nargs="+", help="what follows `sparring train`")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100, help="presets are tuned on 0 to 99")
    options = parser.parse_args()
    print("| `sparring train ...` | Score of each seed | Mean length | Seconds | Peak MB |")
    print("|---|---|---|---|---|")
    for command in options.commands:
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        runs = [train(f"{command} --seed {seed}", cold=seed == seeds[0]) for seed in seeds]
        scores = ", ".join(f"{run.result['score']:.5g}" for run in runs)
        lengths = ", ".join(f"{run.result['mean_length']:.1f}" for run in runs)
        seconds = f"{runs[0].seconds:.0f} cold"
        if runs[1:]:
            seconds += f", {statistics.median(run.seconds for run in runs[1:]):.0f} warm"
        memory = max(run.megabytes for run in runs)
        print(f"| `{command}` | {scores} | {lengths} | {seconds} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
