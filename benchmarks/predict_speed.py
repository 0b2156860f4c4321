"""How long one `predict` takes, and one step of the same policy under onnxruntime.

python benchmarks/predict_speed.py [PLAYER ...]
"""

import argparse
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

import sparring
from sparring.core.specs import GroupSpec

CALLS = 5000
PLAYERS = [f"pretrained:{name}" for name in ("cartpole", "3m-qmix", "pursuers", "realm")]


def milliseconds(call: Callable[[], object]) -> str:
    times = 1e3 * np.array(timeit.repeat(call, number=1, repeat=CALLS))
    return f"{np.median(times):.3f} | {times.mean():.3f} | {np.percentile(times, 99):.3f}"


def observation(group: GroupSpec) -> object:
    parts = {field.name: np.ones(field.shape, field.dtype) for field in group.observation}
    return parts if group.observation[0].path else parts["observation"]


def row(player: str) -> str:
    agent = sparring.load(player)
    members = {name: group for group in agent.groups for name in group.agents}
    obs = {name: observation(group) for name, group in members.items()}
    masks = {name: np.ones(g.action.count, bool) for name, g in members.items() if g.masked}
    with tempfile.TemporaryDirectory() as scratch:
        exported = sparring.export(player, out=Path(scratch, "policy.onnx"))
        session = onnxruntime.InferenceSession(exported.path)
    feed = {name: np.ones(port["shape"], port["dtype"]) for name, port in exported.inputs.items()}
    ours = milliseconds(lambda: agent.predict(obs, masks))
    return f"| `{player}` | {ours} | {milliseconds(lambda: session.run(None, feed))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("players", nargs="*", default=PLAYERS)
    print("| Milliseconds | `predict`: median | mean | 99% | onnxruntime: median | mean | 99% |")
    print("|---" * 7 + "|")
    for player in parser.parse_args().players:
        print(row(player), flush=True)


if __name__ == "__main__":
    main()
