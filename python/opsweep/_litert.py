"""The `litert` device."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from opsweep._case import Case
from opsweep._device import Device, Outcome, Placed, Refused
from opsweep._native import InputError

try:
    from opsweep._stacks.litert import Stack
except ImportError as error:
    raise InputError(
        f"{error}: run `opsweep setup litert`, or `pip install ai-edge-litert`"
    ) from None

if TYPE_CHECKING:
    from ai_edge_litert.interpreter import Interpreter

# How a built-in kernel says that it was not written for a tensor's type. Some give no reason.
_NO_KERNEL = re.compile(
    r"(?i)\b(data)?types?\b|only supports FLOAT32|FLOAT16|\bU?INT8\b"
    r"|kTfLite(Float|U?Int|Bool)|^Node .*prepare"
)


def _left_to_kernels(interpreter: Interpreter) -> set[str]:
    """The tensors that no delegate writes. A delegate's node hides the operators that it replaced,
    so this walks back from the outputs."""
    names = {tensor["index"]: tensor["name"] for tensor in interpreter.get_tensor_details()}
    operators = sorted(interpreter._get_ops_details(), key=lambda op: op["op_name"] == "DELEGATE")
    writers = {tensor: op for op in operators for tensor in op["outputs"]}
    pending = [output["index"] for output in interpreter.get_output_details()]
    left = set()
    while pending:
        if writer := writers.pop(tensor := pending.pop(), None):
            if writer["op_name"] != "DELEGATE":
                left.add(names.get(tensor, ""))
            pending.extend(writer["inputs"])
    return left


def _written_inputs(interpreter: Interpreter, case: Case) -> list[str]:
    """LiteRT never reuses an input's buffer, and a caller may count on what it holds."""
    return [
        tensor["name"]
        for tensor in interpreter.get_input_details()
        if (given := case.inputs[tensor["name"]]).size > 0
        and interpreter.get_tensor(tensor["index"]).tobytes() != given.tobytes()
    ]


class LiteRt(Device):
    """`delegate` is "reference", "xnnpack" or a delegate's library, whose options are the rest."""

    model_format = "tflite"
    takes = ("empty_sizes", "graphs")

    def __init__(self, delegate: str = "", **options: str) -> None:
        try:
            self._stack = Stack(delegate, **options)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.description = self._stack.description
        self._interpreter: Interpreter | None = None
        self._attempted: Outcome | Refused = Refused()

    def _answer(self, interpreter: Interpreter, case: Case) -> Outcome:
        left = _left_to_kernels(interpreter) if self._stack.delegating else set()
        nodes: dict[str, Placed] = {
            name: "fallback" if name in left else "native" for name in case.nodes
        }
        placed: Placed = "fallback" if "fallback" in nodes.values() else "native"
        if case.placement_only:
            return Outcome([], placed, node_placements=nodes)
        outputs = self._stack.infer(interpreter, case.inputs)
        written = _written_inputs(interpreter, case)
        return Outcome(outputs, placed, node_placements=nodes, written_inputs=written)

    def _attempt(self, case: Case) -> Outcome:
        self._interpreter = self._stack.load(case.model)
        return self._answer(self._interpreter, case)

    def can_run(self, case: Case) -> bool:
        """Only running it shows whether LiteRT has the operator for this type."""
        try:
            self._attempted = self._attempt(case)
        except (RuntimeError, ValueError) as error:
            self._attempted = Refused(str(error))
            return not self._lacks_kernel(case, str(error))
        return True

    def _lacks_kernel(self, case: Case, error: str) -> bool:
        """A delegate fails in the same words as LiteRT's own kernels, and that is a refusal."""
        if not _NO_KERNEL.search(error):
            return False
        if not self._stack.delegating:
            return True
        return "delegate" not in error.lower() and not LiteRt().can_run(case)

    def run(self, case: Case) -> Outcome:
        if case.inference > 0:
            return self._answer(self._interpreter, case)
        if isinstance(self._attempted, Refused):
            raise self._attempted
        return self._attempted

    def unload_case(self) -> None:
        self._interpreter = None

    def place(self, case: Case) -> Outcome:
        return self.run(case)
