"""An ONNX graph under construction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, helper

OPSET, IR_VERSION = 18, 8
"""Those of ONNX 1.13, so that runtimes from 2023 on can open the file."""
Operand = Any
"""The name of a value in the graph, or an array that does not depend on the graph's inputs."""


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: dict[str, Any] = {}

    def add(self, operator: str, *operands: Operand, output: str = "", **attributes: Any) -> str:
        """Append a node, and give the name of its result. A tuple is a shape, or a list of axes."""
        output = output or f"_{operator}{len(self.nodes)}"
        inputs = [self._name(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def cast(self, x: Operand, dtype: Any) -> str:
        return self.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reshape(self, x: Operand, shape: Sequence[int]) -> str:
        return self.add("Reshape", x, tuple(shape), allowzero=1)

    def transpose(self, x: Operand, order: Sequence[int]) -> Operand:
        return x if list(order) == sorted(order) else self.add("Transpose", x, perm=list(order))

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"_constant{len(self.constants)}"
        self.constants[name] = (
            np.array(operand, np.int64) if isinstance(operand, tuple) else operand
        )
        return name
