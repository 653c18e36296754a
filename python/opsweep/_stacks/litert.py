"""Runs TFLite models on LiteRT."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
from numpy.typing import NDArray

_KERNELS = {
    "": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": OpResolverType.BUILTIN_REF,
    "xnnpack": OpResolverType.BUILTIN,
}


class Stack:
    """`delegate` is "reference", "xnnpack" or a delegate's library, whose options are the rest."""

    def __init__(self, delegate: str = "", **options: str) -> None:
        self._kernels = _KERNELS.get(delegate.lower())
        self._delegates = []
        if self._kernels is None:
            self._kernels = _KERNELS[""]
            try:
                self._delegates = [load_delegate(delegate, options)]
            except (OSError, ValueError, AttributeError) as error:
                raise ValueError(
                    f"'{delegate}' is not reference, xnnpack or a delegate's library: {error}"
                ) from None
        elif options:
            raise ValueError(f"litert has no setting '{next(iter(options))}' for its own kernels")
        self.delegating = bool(self._delegates) or self._kernels == OpResolverType.BUILTIN
        self.description = f"LiteRT {version('ai-edge-litert')}, {delegate or 'optimised'} kernels"

    def load(self, model: bytes) -> Interpreter:
        interpreter = Interpreter(
            model_content=model,
            num_threads=1,
            experimental_delegates=self._delegates,
            experimental_op_resolver_type=self._kernels,
        )
        interpreter.allocate_tensors()
        return interpreter

    def placement(self, loaded: Interpreter) -> str:
        """A delegate's node is listed beside the operators that it has replaced."""
        return "\n".join(
            f"{each['op_name']}: tensors {each['inputs']} to {each['outputs']}"
            for each in loaded._get_ops_details()
        )

    def infer(self, loaded: Interpreter, inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        for tensor in loaded.get_input_details():
            loaded.set_tensor(tensor["index"], inputs[tensor["name"]])
        loaded.invoke()
        return [loaded.get_tensor(tensor["index"]) for tensor in loaded.get_output_details()]
