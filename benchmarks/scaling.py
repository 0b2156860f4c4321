"""Times every command at a usual size and at ten times it.

    python benchmarks/scaling.py [CASE ...]

Each figure comes from a process with a warm compile cache that runs its command twice: first as
the command line does, and then as a Python program that has already imported and compiled would.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path

from measure import measure

BRIEF = "--set eval.episodes=8 --set eval.periodic_episodes=8 --set eval.max_steps=64"
TRAIN = f"train {BRIEF} --set run.copies=32 --out OUT"
CROWD = "--set game.pursuers={3|30} --set game.evaders={1|10} --set game.size={10|31.6}"
LONG = "--game realm --set game.max_step={200|2000} --episodes 1"
STUDY = 'games = ["matrix/qtran"]\nalgos = ["vdn"]\nsteps = 2000\nseeds = '

CASES = {
    "train, agents": (100, f"{TRAIN} pursuit --steps 2e4 {CROWD}"),
    "train, units": (90, f"{TRAIN} battle/{{3m|27m_vs_30m}} --steps 1e4"),
    "train, map": (1, f"{TRAIN} realm --steps 1e5 --set game.map_size={{128|405}}"),
    "train, weights": (
        10,
        f"{TRAIN} gymnax:Acrobot-v1 --steps 2e4 --set net.hidden={{128,128|405,405}}",
    ),
    "train, replay": (
        10,
        f"{TRAIN} gym:Taxi-v4 --algo dqn --steps 2e4 --set algo.buffer={{1e5|1e6}}",
    ),
    "train, steps": (10, f"{TRAIN} gym:Taxi-v4 --steps {{1e4|1e5}}"),
    "eval, episodes": (10, "eval pretrained:3m-qmix --episodes {1000|10000}"),
    "eval, length": (10, "eval random --game pursuit --set game.max_steps={500|5000}"),
    "watch .html, length": (10, f"watch random {LONG} --out OUT.html"),
    "watch .mp4, length": (10, f"watch random {LONG} --out OUT.mp4"),
    "record, episodes": (10, "record pretrained:3m-qmix --episodes {300|3000} --out OUT"),
    "clone, dataset": (10, f"clone {{record0|record1}} {BRIEF} --set run.steps=2e4 --out OUT"),
    "tournament, episodes": (
        10,
        "tournament pretrained:pursuers pretrained:evader --episodes {300|3000}",
    ),
    "check, agents": (100, f"check pursuit {CROWD}"),
    "doctor, weights": (10, "doctor {train-weights0|train-weights1}"),
    "export, weights": (10, "export {train-weights0|train-weights1} --out OUT.onnx"),
    "study, runs": (10, "study {2|20}.toml --out OUT"),
    "report, runs": (10, "report {study0|study1} --out OUT"),
}
"""How many times more work the large size is, and the command with `{usual|large}` in it.

Each of ten times the agents sees ten times as many. A case may read what an earlier one made.
"""
KEPT = {"train, weights": "train-weights", "record, episodes": "record", "study, runs": "study"}


def repeated(outs: str, command: str) -> None:
    """Runs in the measured process, once for each of the `outs`."""
    from sparring.cli import main

    ends = []
    for out in outs.split():
        main([*command.replace("OUT", out).split(), "--json"])
        ends.append(time.time())
    print(json.dumps({"ends": ends}))


def timed(command: str, name: str, scratch: str) -> tuple[float, float, float]:
    """Seconds from the command line, seconds from Python, and megabytes."""
    child = [sys.executable, str(Path(__file__).resolve()), "--repeat"]
    measure([*child, name, command], scratch)
    began = time.time()
    run = measure([*child, f"{name}-first {name}-again", command], scratch)
    first, again = run.result["ends"]
    return first - began, again - first, run.megabytes


def main(names: list[str]) -> None:
    print("| Command, size | Work | Command line | Python | Growth | Peak MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for seeds in (2, 20):
            Path(scratch, f"{seeds}.toml").write_text(f"{STUDY}{seeds}")
        for number, name in enumerate(names):
            work, command = CASES[name]
            usual, large = (
                timed(
                    re.sub(r"\{(.*?)\|(.*?)\}", rf"\{size + 1}", command),
                    f"{KEPT.get(name, f'case{number}-')}{size}",
                    scratch,
                )
                for size in range(2)
            )
            line, python = (f"{usual[at]:.1f}, {large[at]:.1f}" for at in range(2))
            growth, memory = large[1] / usual[1], f"{usual[2]:.0f}, {large[2]:.0f}"
            print(f"| {name} | {work} | {line} | {python} | {growth:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--repeat"]:
        repeated(*sys.argv[2:])
    else:
        main(sys.argv[1:] or list(CASES))
