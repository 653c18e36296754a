"""Compiles an ONNX model with TVM's Relax, and runs it."""

from typing import Any

import numpy as np
import onnx
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx


def trains(node: onnx.NodeProto) -> bool:
    return any(each.name == "training_mode" and each.i for each in node.attribute)


class Stack:
    """`target` is as TVM writes it. It is compiled for by its own pipeline, which fuses."""

    def __init__(self, target: str = "llvm") -> None:
        try:
            self.target = tvm.target.Target(target)
            self.pipeline = relax.get_default_pipeline(self.target)
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"TVM cannot compile for '{target}': {error}") from None
        self.device = tvm.device(self.target.get_target_device_type())
        if not self.device.exist:
            raise ValueError(f"TVM finds no device for '{target}' here")
        self.description = f"TVM {tvm.__version__}, {target}"

    def load(self, model: bytes) -> Any:
        proto = onnx.load_from_string(model)
        module = from_onnx(proto)
        # This pass would make a BatchNormalization that trains use its stored statistics.
        if not any(map(trains, proto.graph.node)):
            module = relax.transform.DecomposeOpsForInference()(module)
        program = tvm.compile(module, self.target, relax_pipeline=self.pipeline)
        return relax.VirtualMachine(program, self.device)

    def infer(self, machine: Any, inputs: dict[str, Any]) -> list[Any]:
        tensors = [tvm.runtime.tensor(array, self.device) for array in inputs.values()]
        results = machine["main"](*tensors)
        several = isinstance(results, tvm.ir.Array | list | tuple)
        several = several and not isinstance(results, tvm.runtime.ShapeTuple)
        # The result of Shape is not a tensor.
        return [
            each.numpy() if isinstance(each, tvm.runtime.Tensor) else np.array(each, np.int64)
            for each in (results if several else [results])
        ]
