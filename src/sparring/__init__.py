"""Train game-playing agents, alone or in teams, by reinforcement learning.

>>> run = sparring.train("gym:CartPole-v1", out="runs/cartpole")
>>> run.evaluate(episodes=100).score
>>> agent = sparring.load("runs/cartpole")
"""

import importlib
from typing import TYPE_CHECKING, Any

from sparring.core.errors import SparringError as SparringError

if TYPE_CHECKING:
    from sparring.api.agent import Agent as Agent
    from sparring.api.agent import load as load
    from sparring.api.competing import tournament as tournament
    from sparring.api.diagnosing import check as check
    from sparring.api.diagnosing import doctor as doctor
    from sparring.api.environments import make_gymnasium as make_gymnasium
    from sparring.api.environments import make_pettingzoo as make_pettingzoo
    from sparring.api.environments import make_smac as make_smac
    from sparring.api.evaluating import evaluate as evaluate
    from sparring.api.exporting import export as export
    from sparring.api.imitating import clone as clone
    from sparring.api.imitating import record as record
    from sparring.api.reporting import report as report
    from sparring.api.studying import study as study
    from sparring.api.studying import sweep as sweep
    from sparring.api.training import Run as Run
    from sparring.api.training import resume as resume
    from sparring.api.training import train as train
    from sparring.api.watching import watch as watch

# Each name is imported on first use, so that `--help` need not wait for JAX.
_HOMES = {
    "Agent": "agent",
    "load": "agent",
    "list": "catalogue",
    "make_gymnasium": "environments",
    "make_pettingzoo": "environments",
    "make_smac": "environments",
    "evaluate": "evaluating",
    "tournament": "competing",
    "record": "imitating",
    "clone": "imitating",
    "watch": "watching",
    "doctor": "diagnosing",
    "check": "diagnosing",
    "study": "studying",
    "sweep": "studying",
    "report": "reporting",
    "export": "exporting",
    "Run": "training",
    "resume": "training",
    "train": "training",
}
_FACES = ("kaiwu", "miaosuan")
__all__ = ["SparringError", *(name for name in _HOMES if name != "list")]


def __getattr__(name: str) -> Any:
    if name in _FACES:
        return importlib.import_module(f"sparring.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    module = importlib.import_module(f"sparring.api.{_HOMES[name]}")
    return module.catalogue if name == "list" else getattr(module, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_FACES})
