"""Traces a JAX function into an ONNX graph, so that no network is written a second time.

jax2onnx does this for any function, but takes ten seconds to start, patches JAX while it works,
and brings Flax and Orbax with it. Our policies use few enough primitives to do without.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
import onnx
from jax.extend.core import JaxprEqn

from sparring.core.errors import SparringError
from sparring.runs.export.graph import Graph, Operand
from sparring.runs.export.operators import OPERATORS

CALLS = ("jit", "closed_call", "custom_jvp_call", "custom_vjp_call", "checkpoint", "remat2")
"""The primitives that only call the function that they hold."""


class Port(NamedTuple):
    """An input or an output."""

    shape: tuple[int, ...]
    dtype: str
    meaning: str


def translate(
    function: Callable[[dict], dict], inputs: Mapping[str, Port], outputs: Mapping[str, Port]
) -> onnx.GraphProto:
    """`function` takes and gives arrays by name.

    What does not depend on the inputs is worked out here and stored: the weights, and the random
    draws that a greedy policy multiplies by zero.
    """

    def in_order(*arrays: Any) -> list:
        results = function(dict(zip(inputs, arrays, strict=True)))
        return [results[name] for name in outputs]

    with jax.disable_jit():  # Which also unrolls loops.
        blanks = [jax.ShapeDtypeStruct(port.shape, port.dtype) for port in inputs.values()]
        traced = jax.make_jaxpr(in_order)(*blanks)
    graph = Graph()

    @jax.jit  # One program for all the constants, where each would otherwise compile its own.
    def build(weights: list) -> dict[str, Any]:
        for name, result in zip(
            outputs, _walk(graph, traced.jaxpr, weights, [*inputs]), strict=True
        ):
            graph.add("Identity", result, output=name)
        return {name: x for name, x in graph.constants.items() if isinstance(x, jax.Array)}

    computed = build(traced.consts)
    stored = [
        onnx.numpy_helper.from_array(np.asarray(values), name)
        for name, values in (graph.constants | computed).items()
    ]
    return onnx.helper.make_graph(
        graph.nodes, "policy", _declared(inputs), _declared(outputs), stored
    )


def _walk(graph: Graph, jaxpr: Any, constants: Any, operands: list[Operand]) -> list[Operand]:
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*constants, *operands], strict=True))

    def read(atom: Any) -> Operand:
        """A literal or a variable."""
        return np.asarray(atom.val, atom.aval.dtype) if hasattr(atom, "val") else known[atom]

    for step in _needed(jaxpr):
        result = _apply(graph, step, [read(atom) for atom in step.invars])
        results = result if step.primitive.multiple_results else [result]
        known.update(zip(step.outvars, results, strict=True))
    return [read(atom) for atom in jaxpr.outvars]


def _apply(graph: Graph, step: JaxprEqn, operands: list[Operand]) -> Any:
    if (name := step.primitive.name) in CALLS:
        inner = step.params.get("call_jaxpr") or step.params["jaxpr"]
        return _walk(graph, getattr(inner, "jaxpr", inner), getattr(inner, "consts", ()), operands)
    if not any(isinstance(operand, str) for operand in operands):
        return step.primitive.bind(*operands, **step.params)
    if name not in OPERATORS or (name == "gather" and isinstance(operands[1], str)):
        raise SparringError(
            f"This policy cannot be exported under JAX {jax.__version__}: sparring has no ONNX "
            f"form for its operation {name!r}."
        )
    return OPERATORS[name](graph, step, *operands)


def _needed(jaxpr: Any) -> list[JaxprEqn]:
    """The equations that the results depend on, which leaves out what only learners read."""
    wanted, steps = set(map(id, jaxpr.outvars)), []
    for step in reversed(jaxpr.eqns):
        if not wanted.isdisjoint(map(id, step.outvars)):
            wanted.update(map(id, step.invars))
            steps.append(step)
    return steps[::-1]


def _declared(ports: Mapping[str, Port]) -> list[onnx.ValueInfoProto]:
    return [
        onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape, meaning
        )
        for name, (shape, dtype, meaning) in ports.items()
    ]
