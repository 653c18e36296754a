"""Compiles an ONNX model with IREE, and runs it."""

import shlex
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from iree import compiler, runtime
from iree.compiler.extras import onnx_importer
from iree.compiler.ir import Context

CPU_FLAGS = (
    "--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu "
    "--iree-llvmcpu-target-cpu=host"
)
# Left alone, the compiler narrows float64 to float32, in the model's inputs and outputs too. Other
# models need that narrowing: a padded MaxPool does not compile without it.
KEEP_FLOAT64 = "--iree-input-demote-f64-to-f32=false"


def has_float64(graph: onnx.GraphProto) -> bool:
    values = (*graph.input, *graph.value_info, *graph.output)
    return any(value.type.tensor_type.elem_type == onnx.TensorProto.DOUBLE for value in values)


def to_array(result: Any, declared: onnx.ValueInfoProto) -> Any:
    array = np.array(result.to_host())
    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type)
    # IREE's integers have no sign.
    unsigned = dtype.kind == "u" and array.dtype == f"i{dtype.itemsize}"
    return array.view(dtype) if unsigned else array


class Stack:
    """`driver` is the runtime's, and `flags` tell iree-compile of the same hardware."""

    def __init__(self, driver: str = "local-sync", flags: str = CPU_FLAGS) -> None:
        self.flags = ["--mlir-disable-threading", *shlex.split(flags)]
        try:
            self.config = runtime.Config(driver)
            compiler.compile_str("func.func @main() { return }", extra_args=self.flags)
        except (ValueError, RuntimeError, compiler.CompilerToolError) as error:
            raise ValueError(
                f"IREE cannot use the driver '{driver}' with {flags}: {error}"
            ) from None
        self.description = f"IREE {version('iree-base-compiler')}, {driver}"

    def load(self, model: bytes) -> Any:
        proto = onnx.shape_inference.infer_shapes(model, data_prop=True)
        proto.graph.name = "main"
        info = onnx_importer.ModelInfo(proto)
        module = info.create_module(context=Context()).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
        flags = [KEEP_FLOAT64, *self.flags] if has_float64(proto.graph) else self.flags
        program = compiler.compile_str(module.get_asm(), input_type="onnx", extra_args=flags)
        loaded = runtime.VmModule.copy_buffer(self.config.vm_instance, program)
        return runtime.load_vm_module(loaded, self.config).main, proto.graph.output

    def infer(self, loaded: Any, inputs: dict[str, Any]) -> list[Any]:
        function, outputs = loaded
        results = function(*inputs.values())
        results = results if isinstance(results, tuple) else [results]
        return [to_array(result, output) for result, output in zip(results, outputs, strict=True)]
