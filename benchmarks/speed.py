"""Steps a second and seconds to a score, beside Stable-Baselines3, SBX, Rejax and JaxMARL.

    python benchmarks/speed.py --peers PYTHON --jaxmarl CHECKOUT [--only ROW ...]

The rows are in speed.toml, and the method is in docs/speed.md.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
import timeit
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from measure import measure, train

from sparring.runs.tables import flat

HERE = Path(__file__).parent
ROWS = tomllib.loads((HERE / "speed.toml").read_text("utf-8"))
FIRST_SEED = 100
UNJUDGED = {"eval.every": 10**12, "eval.episodes": 1, "eval.periodic_episodes": 1}
Runner = Callable[[int, bool, dict[str, str]], dict[str, Any]]
"""From a seed, whether to stop at the first check, and the environment's variables."""


@dataclass(frozen=True)
class Row:
    game: str
    algo: str
    peers: list[str]
    steps: int
    copies: int
    budget: int
    products: int
    passes: float
    settings: dict[str, Any]
    target: float | None = None
    episodes: int = 20
    equal: dict[str, Any] = field(default_factory=dict)
    race: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """The medians of one library in one row."""

    name: str
    rate: float
    megabytes: float
    seconds: float
    compiling: float
    reached: bool
    score: float | None

    @property
    def time(self) -> str:
        both = f"{self.seconds:.1f} ({self.seconds + self.compiling:.0f})"
        return both if self.reached else f"over {both}, at {self.score or 0:.3g}"


def command(row: Row, settings: dict[str, Any], more: str) -> str:
    flags = (f"--set {key}={json.dumps(value).replace(' ', '')}" for key, value in settings.items())
    return f"{row.game} --algo {row.algo} {more} {' '.join(flags)}"


def our_rate(row: Row, seed: int, preset: str = "paper") -> tuple[float, float]:
    settings = UNJUDGED | (flat(row.equal) if preset == "paper" else {})
    run = train(command(row, settings, f"--preset {preset} --steps {row.steps} --seed {seed}"))
    seconds = {line["steps"]: line["seconds"] for line in reversed(run.result["lines"])}
    first, last = min(steps for steps in seconds if steps >= row.steps / 4), max(seconds)
    return (last - first) / (seconds[last] - seconds[first]), run.megabytes


def limit(row: Row) -> float:
    """Steps a second if only the matrix products ran, at the pace of one large one on all cores."""
    square = np.ones((2048, 2048), np.float32)
    seconds = min(timeit.repeat(lambda: square @ square, number=1, repeat=8))
    return 2048**3 / seconds / (row.products * row.passes)


def ours(row: Row) -> Runner:
    def run(seed: int, priming: bool, variables: dict[str, str]) -> dict[str, Any]:
        result: dict[str, Any] = {"reached": False, "score": None, "seconds": 0.0}
        if row.target is not None:
            goal = "--steps 1" if priming else f"--stop-at={row.target}"
            settings = {"eval.episodes": row.episodes} | flat(row.race)
            lines = train(command(row, settings, f"{goal} --seed {seed}"), **variables).result
            last = [line for line in lines["lines"] if "eval/score" in line][-1]
            score, seconds = last["eval/score"], last["seconds"]
            result = {"reached": score >= row.target, "score": score, "seconds": seconds}
        if not priming:
            result["rate"], result["megabytes"] = our_rate(row, seed)
        return result

    return run


def theirs(row: Row, peer: str, cap: float, options: argparse.Namespace) -> Runner:
    def run(seed: int, priming: bool, variables: dict[str, str]) -> dict[str, Any]:
        job = vars(row) | {"peer": peer, "seed": seed, "priming": priming, "cap": cap}
        job["checkout"] = options.jaxmarl
        measured = measure([options.peers, str(HERE / "peer.py"), json.dumps(job)], **variables)
        return measured.result | {"megabytes": measured.megabytes}

    return run


def enter(name: str, runner: Runner, seeds: int, raced: bool) -> Entry:
    with tempfile.TemporaryDirectory() as cache:
        variables = {"JAX_COMPILATION_CACHE_DIR": cache}
        variables["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        compiling = 0.0
        if raced and name != "SB3":
            cold, warm = (runner(FIRST_SEED, True, variables)["seconds"] for _ in range(2))
            compiling = max(cold - warm, 0)
        runs = []
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            runs.append(runner(seed, False, variables))
            print(name, seed, runs[-1], file=sys.stderr, flush=True)
    middle = sorted(runs, key=lambda run: (not run["reached"], run["seconds"]))[seeds // 2]
    rate, memory = (statistics.median(run[key] for run in runs) for key in ("rate", "megabytes"))
    return Entry(
        name, rate, memory, middle["seconds"], compiling, middle["reached"], middle["score"]
    )


def compare(name: str, options: argparse.Namespace) -> str:
    row = Row(**ROWS[name])
    raced, cap, peers = row.target is not None, options.cap, []
    us = enter("sparring", ours(row), options.seeds, raced)
    for peer in row.peers:
        peers.append(enter(peer, theirs(row, peer, cap, options), options.seeds, raced))
        cap = min(cap, peers[-1].seconds if peers[-1].reached else math.inf)
    quick = max(peers, key=lambda peer: peer.rate)
    early = min(peers, key=lambda peer: (not peer.reached, peer.seconds))
    cells = [f"{us.rate:,.0f}", f"{quick.name} {quick.rate:,.0f}", f"{us.rate / quick.rate:.1f}"]
    cells.append(f"{us.rate / limit(row):.0%}")
    if raced:
        ratio = f"{'' if early.reached else 'over '}{early.seconds / us.seconds:.1f}"
        cells += [us.time, f"{early.name} {early.time}", ratio if us.reached else "lost"]
    else:
        fast, _ = our_rate(replace(row, steps=4 * row.steps), FIRST_SEED, "fast")
        cells[0] += f" (`fast`: {fast:,.0f})"
        cells += [""] * 3
    return f"| `{name}` | {' | '.join(cells)} | {us.megabytes:.0f}, {quick.megabytes:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--jaxmarl", help="a clone of JaxMARL, whose package has no trainers")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cap", type=float, default=300, help="the most seconds for a peer")
    options = parser.parse_args()
    if not options.jaxmarl and any("JaxMARL" in ROWS[name]["peers"] for name in options.only):
        parser.error("the SMAX rows need --jaxmarl")
    heads = "Steps a second | Peer | Ratio | Of the limit | Seconds (cold) | Peer | Ratio"
    print(f"| Row | {heads} | Peak MB, peer |\n{'|---' * 9}|")
    for name in options.only:
        print(compare(name, options), flush=True)


if __name__ == "__main__":
    main()
