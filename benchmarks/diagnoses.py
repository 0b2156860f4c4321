"""Trains a broken game or setting for each kind of failure, and asks the doctor what is wrong.

    python benchmarks/diagnoses.py [CASE ...] [--out DIR]

It fails unless every case draws its finding, and the sound ones draw none that is serious.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import sparring

BROKEN = Path(__file__).resolve().parents[1] / "tests" / "kit" / "broken.py"
WALK, LEDGE, LOCK, FLOCK, CORRIDOR = (
    f"{BROKEN}:{name}" for name in ("Walk", "Ledge", "Lock", "Flock", "Corridor")
)
CARTPOLE = "gym:CartPole-v1"
SMALL = {"run.copies": 16, "net.hidden": [16], "eval.episodes": 32, "eval.periodic_episodes": 16}
PPO = SMALL | {"algo.rollout": 16, "algo.minibatch": 64, "algo.epochs": 4}
PPO |= {"algo.learning_rate": 1e-2, "run.steps": 8000}
DQN = SMALL | {"algo.name": "dqn", "algo.minibatch": 32, "algo.buffer": 4000, "algo.warmup": 0}
DQN |= {"net.layer_norm": False, "run.steps": 8000}
PURSUIT = {"run.copies": 64, "game.max_steps": 200, "eval.episodes": 64, "run.steps": 300_000}
PURSUIT |= {"eval.periodic_episodes": 64, "algo.minibatch": 512}


class Case(NamedTuple):
    finding: str | None
    """None for a sound run."""
    game: str
    settings: dict[str, Any]
    quick: bool = True
    """Whether the tests also run it."""

    def train(self, out: Path) -> "sparring.Run":
        return sparring.train(self.game, set=self.settings, out=out)


CASES = {
    "sound walk": Case(None, WALK, PPO),
    "sound corridor": Case(None, CORRIDOR, PPO),
    "sound dqn": Case(None, WALK, DQN),
    "actions of the wrong type": Case("actions-ignored", WALK, PPO | {"game.fault": "deaf"}),
    "no reward": Case("constant-reward", WALK, PPO | {"game.fault": "unpaid"}),
    "radius of zero": Case(
        "never-succeeds", CORRIDOR, PPO | {"game.radius": 0, "game.pit": False, "reward.near": 0.01}
    ),
    "tiny capture radius": Case(
        "never-succeeds", "pursuit", PURSUIT | {"game.capture_radius": 0.001}, False
    ),
    "unscaled": Case(
        "large-observations", WALK, PPO | {"game.fault": "unscaled", "net.normalise": False}, False
    ),
    "blind": Case("constant-observations", WALK, PPO | {"game.fault": "blind"}),
    "paid for being near": Case("shaping-farmed", CORRIDOR, PPO | {"reward.near": 1}),
    "paid to linger": Case("shaping-farmed", WALK, PPO | {"run.shaping": f"{BROKEN}:lingering"}),
    "paid to escort": Case(
        "shaping-farmed",
        "pursuit",
        PURSUIT | {"game.flank": "every_step", "reward.flank": 1, "reward.step": 0},
        False,
    ),
    "dear steps": Case("quits-early", CORRIDOR, PPO | {"reward.step": 1}),
    "cheap jump": Case("quits-early", LEDGE, PPO),
    "huge rate": Case("entropy-collapse", WALK, PPO | {"algo.learning_rate": 3.0}),
    "many epochs": Case(
        "large-updates",
        CARTPOLE,
        PPO | {"algo.epochs": 30, "algo.learning_rate": 0.2, "algo.schedule": "constant"},
        False,
    ),
    "raw returns": Case(
        "poor-critic", WALK, PPO | {"reward.env": 1000, "algo.normalise_returns": False}, False
    ),
    "no target network": Case(
        "values-diverge",
        CARTPOLE,
        DQN
        | {"algo.target": "none", "algo.td_lambda": 0, "algo.learning_rate": 0.03}
        | {"net.hidden": [64, 64], "net.normalise": False},
        False,
    ),
    "consolation prize": Case(
        "stuck",
        CORRIDOR,
        PPO | {"game.goal": 25, "reward.pit": 0.2, "algo.entropy": 0, "algo.initial_value": 1},
    ),
    # The score swings between best and worst, so about half of the seeds end collapsed.
    "runaway rate": Case(
        "collapse",
        CARTPOLE,
        PPO
        | {"algo.kl_target": 1000, "algo.schedule": "constant", "algo.learning_rate": 1e-3}
        | {"algo.entropy": 0, "algo.normalise_returns": False, "algo.shared_trunk": True}
        | {"run.steps": 30_000, "eval.every": 2000},
        False,
    ),
    "hidden turn": Case("greedy-gap", LOCK, PPO),
    "no goal test": Case("jitter", WALK, PPO | {"game.fault": "no goal"}),
    "one spot for all": Case("bunching", FLOCK, PPO | {"net.agent_id": False}, False),
    "one seed": Case("shared-evaluation", WALK, PPO | {"game.fault": "one seed"}),
    "training maps": Case(
        "shared-evaluation",
        "realm/goal-only",
        SMALL
        | {"game.map": "random", "game.map_count": 2, "game.max_step": 100, "run.steps": 10_000}
        | {"eval.game.held_out": False},
        False,
    ),
    "rich evader": Case(
        "reward-mismatch",
        "pursuit",
        PURSUIT
        | {"run.against": "learner", "side.evaders.reward.survive": 10, "run.steps": 50_000},
        False,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--out", type=Path, help="keep the runs here, and reuse those that are")
    options, failed = parser.parse_args(), []
    print("| Case | Expected | Found | CPU seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            case, began = CASES[name], time.process_time()
            if not (out := Path(options.out or scratch, name.replace(" ", "-"))).exists():
                case.train(out)
            found = {finding.id: finding.severity for finding in sparring.doctor(out).findings}
            if case.finding not in found if case.finding else "serious" in found.values():
                failed.append(name)
            listed = ", ".join(f"{kind} ({severity})" for kind, severity in found.items())
            seconds = time.process_time() - began
            print(f"| {name} | {case.finding or ''} | {listed} | {seconds:.1f} |", flush=True)
    sys.exit(f"Misjudged: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
