"""The `litert` device."""

from __future__ import annotations

import re
from importlib.metadata import version

from opsweep._case import Case
from opsweep._device import Device, Outcome, Placed, Refused
from opsweep._native import InputError

try:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
except ImportError as error:
    raise InputError(
        f"{error}: run `opsweep setup litert`, or `pip install ai-edge-litert`"
    ) from None

_KERNELS = {
    "": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": OpResolverType.BUILTIN_REF,
    "xnnpack": OpResolverType.BUILTIN,
}
# How a built-in kernel says that it was not written for a tensor's type. Some give no reason.
_NO_KERNEL = re.compile(
    r"(?i)\btypes?\b|FLOAT16|\bU?INT8\b|kTfLite(Float|U?Int|Bool)|^Node .*prepare"
)


class LiteRt(Device):
    """`delegate` is "reference", "xnnpack" or a delegate's library, whose options are the rest."""

    model_format = "tflite"

    def __init__(self, delegate: str = "", **options: str) -> None:
        self._kernels = _KERNELS.get(delegate.lower())
        self._delegates = []
        if self._kernels is None:
            self._kernels = _KERNELS[""]
            try:
                self._delegates = [load_delegate(delegate, options)]
            except (OSError, ValueError, AttributeError) as error:
                raise InputError(
                    f"'{delegate}' is not reference, xnnpack or a delegate's library: {error}"
                ) from None
        elif options:
            raise InputError(f"litert has no setting '{next(iter(options))}' for its own kernels")
        self._delegating = bool(self._delegates) or self._kernels == OpResolverType.BUILTIN
        self._attempted: Outcome | Refused = Refused()
        self.description = f"LiteRT {version('ai-edge-litert')}, {delegate or 'optimised'} kernels"

    def _placement(self, interpreter: Interpreter, case: Case) -> Placed:
        """Walks back from the outputs. A delegate's node hides the operators that it replaced."""
        if not self._delegating:
            return "native"
        names = {tensor["index"]: tensor["name"] for tensor in interpreter.get_tensor_details()}
        operators = sorted(
            interpreter._get_ops_details(), key=lambda op: op["op_name"] == "DELEGATE"
        )
        writers = {tensor: op for op in operators for tensor in op["outputs"]}
        pending = [output["index"] for output in interpreter.get_output_details()]
        while pending:
            if writer := writers.pop(tensor := pending.pop(), None):
                if writer["op_name"] != "DELEGATE" and names.get(tensor) in case.nodes:
                    return "fallback"
                pending.extend(writer["inputs"])
        return "native"

    def _attempt(self, case: Case) -> Outcome:
        interpreter = Interpreter(
            model_content=case.model,
            num_threads=1,
            experimental_delegates=self._delegates,
            experimental_op_resolver_type=self._kernels,
        )
        interpreter.allocate_tensors()
        placed = self._placement(interpreter, case)
        if case.placement_only:
            return Outcome([], placed)
        for tensor in interpreter.get_input_details():
            interpreter.set_tensor(tensor["index"], case.inputs[tensor["name"]])
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        return Outcome([interpreter.get_tensor(tensor["index"]) for tensor in outputs], placed)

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
        if not self._delegating:
            return True
        return "delegate" not in error.lower() and not LiteRt().can_run(case)

    def run(self, case: Case) -> Outcome:
        if isinstance(self._attempted, Refused):
            raise self._attempted
        return self._attempted

    def place(self, case: Case) -> Outcome:
        return self.run(case)
