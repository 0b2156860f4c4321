"""The ONNX nodes for each JAX primitive that a policy applies to what it observes."""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.extend.core import JaxprEqn

from sparring.runs.export.graph import Graph, Operand

Operator = Callable[..., Any]
"""Takes the graph, an equation and its operands, and gives its result or a list of them."""

ALIKE = {
    "abs": "Abs",
    "add": "Add",
    "and": "And",
    "copy": "Identity",
    "div": "Div",
    "eq": "Equal",
    "erf": "Erf",
    "exp": "Exp",
    "ge": "GreaterOrEqual",
    "gt": "Greater",
    "le": "LessOrEqual",
    "log": "Log",
    "logistic": "Sigmoid",
    "lt": "Less",
    "max": "Max",
    "min": "Min",
    "mul": "Mul",
    "neg": "Neg",
    "not": "Not",
    "or": "Or",
    "round": "Round",
    "sqrt": "Sqrt",
    "stop_gradient": "Identity",
    "sub": "Sub",
    "tanh": "Tanh",
}


def _given(step: JaxprEqn, place: int = 0) -> Any:
    """The shape and dtype of an operand."""
    return step.invars[place].aval


def _made(step: JaxprEqn) -> Any:
    return step.outvars[0].aval


def _alike(operator: str) -> Operator:
    return lambda graph, step, *operands: graph.add(operator, *operands)


def _reshape(graph: Graph, step: JaxprEqn, x: Operand) -> str:
    return graph.reshape(graph.transpose(x, step.params.get("dimensions") or ()), _made(step).shape)


def _broadcast(graph: Graph, step: JaxprEqn, x: Operand) -> str:
    sizes = dict(zip(step.params["broadcast_dimensions"], _given(step).shape, strict=True))
    narrow = tuple(sizes.get(axis, 1) for axis in range(_made(step).ndim))
    x = graph.reshape(x, narrow)
    return x if narrow == _made(step).shape else graph.add("Expand", x, _made(step).shape)


def _slice(graph: Graph, step: JaxprEqn, x: Operand) -> str:
    starts, stops = step.params["start_indices"], step.params["limit_indices"]
    strides = step.params["strides"] or (1,) * len(starts)
    return graph.add("Slice", x, *map(tuple, (starts, stops, range(len(starts)), strides)))


def _split(graph: Graph, step: JaxprEqn, x: Operand) -> list[str]:
    sizes, axis = step.params["sizes"], step.params["axis"]
    spans = zip(np.cumsum(sizes), sizes, strict=True)
    return [graph.add("Slice", x, (stop - size,), (stop,), (axis,)) for stop, size in spans]


def _stack(graph: Graph, step: JaxprEqn, *parts: Operand) -> str:
    axis = step.params["axis"]
    return graph.add("Concat", *(graph.add("Unsqueeze", x, (axis,)) for x in parts), axis=axis)


def _unstack(graph: Graph, step: JaxprEqn, x: Operand) -> list[str]:
    places = np.arange(len(step.outvars))
    return [graph.add("Gather", x, place, axis=step.params["axis"]) for place in places]


def _pad(graph: Graph, step: JaxprEqn, x: Operand, value: Operand) -> str:
    before, after, _ = zip(*step.params["padding_config"], strict=True)
    return graph.add("Pad", x, before + after, value)


def _gather(graph: Graph, step: JaxprEqn, x: Operand, indices: Operand) -> str:
    """For fixed indices: gathering from a count of the elements tells where each comes from."""
    count = jnp.arange(_given(step).size).reshape(_given(step).shape)
    places = step.primitive.bind(count, indices, **step.params | {"fill_value": 0})
    return graph.add("Gather", graph.reshape(x, [-1]), places)


def _select(graph: Graph, step: JaxprEqn, which: Operand, no: Operand, yes: Operand) -> str:
    if _made(step).dtype != bool:
        return graph.add("Where", which, yes, no)
    # onnxruntime has no `Where` for booleans.
    return graph.cast(graph.add("Where", which, *(graph.cast(x, "int32") for x in (yes, no))), bool)


def _product(graph: Graph, step: JaxprEqn, *operands: Operand) -> str:
    """Any contraction, as `[batch, row, summed] @ [batch, summed, column]`."""
    matrices = []
    for place, (summed, batch) in enumerate(zip(*step.params["dimension_numbers"], strict=True)):
        shape = _given(step, place).shape
        free = [axis for axis in range(len(shape)) if axis not in (*summed, *batch)]
        parts = [part for part in [batch] if part] + ([summed, free] if place else [free, summed])
        x = graph.transpose(operands[place], [axis for part in parts for axis in part])
        sizes = tuple(math.prod(shape[axis] for axis in part) for part in parts)
        matrices.append(graph.reshape(x, sizes))
    return graph.reshape(graph.add("MatMul", *matrices), _made(step).shape)


def _reduce(operator: str) -> Operator:
    def reduce(graph: Graph, step: JaxprEqn, x: Operand) -> str:
        axes, logical = tuple(step.params["axes"]), _made(step).dtype.kind == "b"
        x = graph.cast(x, "int32") if logical else x
        x = graph.add(operator, x, axes, keepdims=0, noop_with_empty_axes=1)
        return graph.cast(x, bool) if logical else x

    return reduce


def _argmax(graph: Graph, step: JaxprEqn, x: Operand) -> str:
    first = graph.add("ArgMax", x, axis=step.params["axes"][0], keepdims=0)
    return graph.cast(first, _made(step).dtype)


OPERATORS: dict[str, Any] = {
    "argmax": _argmax,
    "broadcast_in_dim": _broadcast,
    "concatenate": lambda graph, step, *xs: graph.add("Concat", *xs, axis=step.params["dimension"]),
    "convert_element_type": lambda graph, step, x: graph.cast(x, _made(step).dtype),
    "dot_general": _product,
    "expm1": lambda graph, step, x: graph.add("Sub", graph.add("Exp", x), np.float32(1)),
    "gather": _gather,
    "integer_pow": lambda graph, step, x: graph.add("Pow", x, np.float32(step.params["y"])),
    "log1p": lambda graph, step, x: graph.add("Log", graph.add("Add", x, np.float32(1))),
    "ne": lambda graph, step, *xs: graph.add("Not", graph.add("Equal", *xs)),
    "pad": _pad,
    "reduce_and": _reduce("ReduceMin"),
    "reduce_max": _reduce("ReduceMax"),
    "reduce_or": _reduce("ReduceMax"),
    "reduce_sum": _reduce("ReduceSum"),
    "reshape": _reshape,
    "rsqrt": lambda graph, step, x: graph.add("Reciprocal", graph.add("Sqrt", x)),
    "select_n": _select,
    "slice": _slice,
    "split": _split,
    "square": lambda graph, step, x: graph.add("Mul", x, x),
    "squeeze": lambda graph, step, x: graph.reshape(x, _made(step).shape),
    "stack": _stack,
    "transpose": lambda graph, step, x: graph.transpose(x, step.params["permutation"]),
    "unstack": _unstack,
}
OPERATORS.update((name, _alike(operator)) for name, operator in ALIKE.items())
