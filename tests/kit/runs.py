"""Ways to look at runs and chunks."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
from safetensors.numpy import load_file

from sparring.runs import assembly, config, tables

SPARRING = [sys.executable, "-m", "sparring"]
ENVS = str(Path(__file__).with_name("envs.py"))


def metrics(run, name=None):
    lines = [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]
    return [line[name] for line in lines if name in line] if name else lines


def weights(run, file="last.safetensors"):
    """A file's arrays, in a form that compares bit for bit."""
    return {name: array.tobytes() for name, array in load_file(Path(run, file)).items()}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def flags(settings):
    return [
        word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


def python(*arguments, **environment):
    """The standard output of a new Python process."""
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_users_do(command):
    """The result of a command, compiled as it is outside the tests."""
    return json.loads(python("-m", "sparring", *command.split(), "--json", XLA_FLAGS=""))


def stop_after(steps):
    def watcher(line):
        if line["steps"] >= steps and not watcher.sent:
            watcher.sent = True
            signal.raise_signal(signal.SIGINT)

    watcher.sent = False
    return watcher


def trainer(game, algo, settings):
    return assembly.build_trainer(
        config.resolve(game, tables.nest(settings | {"algo.name": algo})), None
    )


def chunk(trainer, number=0):
    """The trainer's next chunk, in NumPy."""
    policies = trainer.fixed | trainer.policies()
    collected = trainer.collector.collect(policies, np.int32([0, number]), lambda: None)
    return jax.tree.map(np.array, collected)
