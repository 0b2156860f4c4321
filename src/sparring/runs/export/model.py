"""The whole ONNX model of a side's policies, checked and described."""

import json
from importlib.metadata import version
from typing import Any

import jax
import onnx

from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.specs import GroupSpec
from sparring.nets.acting import greedy
from sparring.runs.export.checking import check
from sparring.runs.export.graph import IR_VERSION, OPSET
from sparring.runs.export.interface import Interface
from sparring.runs.export.translation import Port, translate
from sparring.runs.versions import FORMAT

MAX_BYTES = 2e9
"""An ONNX file is one protocol buffer, which cannot hold much more."""


def checked_model(
    policies: dict[str, Policy], groups: tuple[GroupSpec, ...], origin: dict[str, Any]
) -> tuple[bytes, dict[str, Any]]:
    """The file's content, and the description that it holds as its `sparring` metadata."""
    if (size := sum(leaf.nbytes for leaf in jax.tree.leaves(policies))) > MAX_BYTES:
        raise SparringError(
            f"The policy takes {size / 1e9:.1f} GB, and an ONNX file holds {MAX_BYTES / 1e9:.0f}."
        )
    interface = Interface(greedy(policies), groups)
    model = onnx.helper.make_model(
        translate(interface, interface.inputs, interface.outputs),
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="sparring",
        producer_version=version("sparring"),
    )
    description = {"format": FORMAT, **origin}
    description["agents"] = {group.name: list(group.agents) for group in groups}
    description |= {"inputs": _plain(interface.inputs), "outputs": _plain(interface.outputs)}
    onnx.helper.set_model_props(model, {"sparring": json.dumps(description)})
    content = model.SerializeToString()
    onnx.checker.check_model(content, full_check=True)
    return content, description | {"checked_steps": check(content, interface)}


def _plain(ports: dict[str, Port]) -> dict[str, dict[str, Any]]:
    return {name: port._asdict() | {"shape": list(port.shape)} for name, port in ports.items()}
