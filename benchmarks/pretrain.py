"""Makes the pretrained policies, with their index and the table in docs/pretrained.md.

    python benchmarks/pretrain.py RUNS [NAME ...] [--no-training]

A finished run in RUNS/NAME is adopted, and a missing one is trained there first. Each policy that
has changed is then scored afresh, as `sparring eval pretrained:NAME` scores it.
"""

import argparse
import filecmp
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import tomli_w

import sparring
from sparring.analysis.history import History
from sparring.cli.display import figure
from sparring.runs import pretrained
from sparring.runs.folder import Folder
from sparring.runs.policy_file import PolicyFile

PAGE = Path(__file__).parents[1] / "docs" / "pretrained.md"
FRESH_SEED = 100
"""Not that of the run's own test, which may have helped to choose among recipes."""
MIXERS = ("vdn", "qmix", "qtran", "qplex")
RECIPES = {
    **{f"{m}-{algo}": [f"train battle/{m} --algo {algo}"] for m in ("3m", "8m") for algo in MIXERS},
    "2s3z-qmix": ["train battle/2s3z --algo qmix"],
    "pursuers": ["train pursuit"],
    "evader": ["train pursuit --side evaders"],
    "realm": ["train realm"],
    "goal-only": ["train realm/goal-only"],
    "wargame": [
        "record script:tactician --game wargame --episodes 2000 --out data",
        "clone data --dagger script:tactician --out clone",
        "train wargame --from clone --seed 3",
    ],
    "cartpole": ["train gym:CartPole-v1"],
    "lunarlander": ["train gym:LunarLander-v3"],
}


def train(name: str, runs: Path) -> None:
    runs.mkdir(parents=True, exist_ok=True)
    *first, last = RECIPES[name]
    for command in [*first, f"{last} --out {name}"]:
        words = [sys.executable, "-m", "sparring", *shlex.split(command)]
        subprocess.run(words, cwd=runs, check=True)


def adopt(name: str, run: Folder) -> None:
    header, config = PolicyFile(run.best).header, run.read_config()
    entry = {"game": header.game, "side": header.side, "algo": header.algo, "seed": header.seed}
    entry["steps"] = int(History.read(run).lines[-1]["steps"])
    # By its folder, which is the same policy under the same settings, before anything is changed.
    test = sparring.evaluate(run.path, seed=FRESH_SEED)
    entry |= {"score": test.score, "interval": list(test.interval)}
    entry |= {"commands": [f"sparring {line}" for line in RECIPES[name]], "eval": config["eval"]}
    entry["eval"]["seed"] = FRESH_SEED
    index = tomllib.loads(pretrained.INDEX.read_text("utf-8")) | {name: entry}
    shutil.copyfile(run.best, pretrained.HOME / f"{name}.safetensors")
    pretrained.INDEX.write_text(
        tomli_w.dumps({n: index[n] for n in RECIPES if n in index}), "utf-8"
    )
    print(f"{name}: {figure(test.score)}, and {figure(header.score)} when it was trained")


def publish() -> None:
    lines = [
        "| NAME | Score | 95% interval | Episodes | Seed | Steps | Made by |",
        "|---" * 7 + "|",
    ]
    for name, entry in pretrained.entries().items():
        score = figure(entry.score), " to ".join(map(figure, entry.interval))
        counts = (f"{count:,}" for count in (entry.eval["episodes"], entry.seed, entry.steps))
        commands = ", then ".join(f"`{command}`" for command in entry.commands)
        lines.append("| " + " | ".join([f"`{name}`", *score, *counts, commands]) + " |")
    table = "\n".join(lines) + "\n"
    PAGE.write_text(re.sub(r"(?m)^\| NAME .*\n(\|.*\n)*", table, PAGE.read_text("utf-8")), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path, help="the folder with a run for each name")
    parser.add_argument("names", nargs="*", help=f"left out, all of {', '.join(RECIPES)}")
    parser.add_argument("--no-training", action="store_true", help="pass over missing runs")
    options = parser.parse_args()
    if strange := set(options.names) - set(RECIPES):
        parser.error(f"there is no recipe for {', '.join(strange)}")
    for name in options.names or RECIPES:
        run, known = Folder(options.runs / name), pretrained.entries().get(name)
        if not run.path.exists() and not options.no_training:
            train(name, options.runs)
        if not run.best.exists() or PolicyFile(run.best).header.score is None:
            print(f"{name}: no finished run in {run.path}")
        elif not (known and filecmp.cmp(known.path, run.best, shallow=False)):
            adopt(name, run)
    publish()


if __name__ == "__main__":
    main()
