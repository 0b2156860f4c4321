"""Run folders with invented metrics, laid out as training and studies leave them."""

import json
from pathlib import Path

import numpy as np
import tomli_w

from sparring.runs import tables

CONFIG = {
    "reward": {"env": 1.0},
    "algo": {"minibatch": 128, "learning_rate": 0.001, "gamma": 0.99},
    "net": {"hidden": [128, 64], "memory": "none"},
    "run": {"preset": "fast", "copies": 16, "side": "team", "checkpoint_seconds": 30.0},
    "eval": {"episodes": 100, "periodic_episodes": 8, "seed": 0, "sample": False},
    "versions": {"sparring": "0.1.0", "jax": "0.10.2", "game": 1, "cores": 2},
}


def write(path, lines, *, game="game", algo="ppo", seed=0, variant=None, settings=()):
    """A `variant`, even an empty one, makes it the run of a study."""
    path = Path(path)
    path.mkdir(parents=True)
    steps = lines[-1]["steps"] if lines else 1
    own = {"game.name": game, "algo.name": algo, "run.seed": seed, "run.steps": steps}
    config = tables.merge(CONFIG, tables.nest(own), tables.nest(settings))
    (path / "config.toml").write_text(tomli_w.dumps(config), "utf-8")
    (path / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    if variant is not None:
        tag = {"format": 1, "game": game, "algo": algo, "variant": variant, "seed": seed}
        (path / "study.json").write_text(json.dumps(tag))
    return path


def exact(score, evaluations=(0.0, 0.0), rate=False):
    """An evaluation every 1,000 steps and 10 seconds, then the test, unless `score` is None."""
    lines = [
        {"steps": 1000 * number, "seconds": 10.0 * number, "eval/score": value}
        for number, value in enumerate(evaluations, 1)
    ]
    end = {key: lines[-1][key] for key in ("steps", "seconds")}
    test = {"test/score": score, "test/episodes": 100} | ({"test/fact/won": score} if rate else {})
    return lines if score is None else [*lines, end | test]


def lifelike(chance, level, pace, span=None, steps=300_000):
    """As many lines and metrics as a real run has. Scores are rates, or else lie in `span`."""
    level, pace = level + chance.normal(0, 0.03), pace * chance.lognormal(0, 0.15)
    zero, one = span or (0, 1)
    lines = []
    for share in np.linspace(0.01, 1, 100).tolist():
        skill = float(np.clip(level / (1 + np.exp((pace - share) * 4 / pace)), 0, 1))
        at = {"steps": round(steps * share), "seconds": round(4 + 40 * share * (1 + level), 3)}
        others = chance.random(20).tolist()
        line = at | {f"train/fact/{number}": value for number, value in enumerate(others)}
        line["train/score"] = zero + (one - zero) * chance.binomial(200, 0.9 * skill) / 200
        line["algo/td_loss"] = (0.05 + np.exp(-share / pace)) * chance.lognormal(0, 0.08)
        lines.append(line)
        if len(lines) % 5 == 1 or share == 1:
            lines.append(at | {"eval/score": zero + (one - zero) * chance.binomial(32, skill) / 32})
    score = zero + (one - zero) * chance.binomial(100, skill) / 100
    test = {"test/score": score, "test/episodes": 100} | ({} if span else {"test/fact/won": score})
    return [*lines, at | test]
