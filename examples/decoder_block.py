"""Run a decoder block with 4-bit weights on the NPU model: a prompt, and then one more token.

    pip install onnx onnxruntime
    python examples/decoder_block.py OUT_FOLDER

The weights are random. OUT_FOLDER gets the ONNX file, and a page for each run.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

import opsweep

TARGET = Path(__file__).with_name("llm_chip.toml")

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Decoder:
    width: int = 512
    heads: int = 8
    kv_heads: int = 2
    mlp_width: int = 1408
    context: int = 256
    # The weights that share a scale. With 0 they stay floats.
    block: int = 32
    dtype: DTypeLike = np.float16

    @property
    def head_size(self) -> int:
        return self.width // self.heads


def in_blocks(weights: NDArray[Any], block: int, dtype: DTypeLike) -> list[NDArray[Any]]:
    """The int4 codes of a matrix, and a scale for each block of each column."""
    starts = np.arange(0, len(weights), block)
    scales = (np.maximum.reduceat(np.abs(weights), starts) / 7).astype(dtype)
    steps = weights / np.repeat(scales, block, axis=0)[: len(weights)]
    return [np.rint(steps).astype(np.int8).astype(ml_dtypes.int4), scales]


def export(decoder: Decoder) -> onnx.ModelProto:
    rng = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    constants: Arrays = {}
    kv_width = decoder.kv_heads * decoder.head_size

    def add(op: str, inputs: list[str], name: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def norm(x: str, name: str) -> str:
        constants[f"{name}.gain"] = rng.uniform(0.5, 1.5, decoder.width).astype(decoder.dtype)
        return add("RMSNormalization", [x, f"{name}.gain"], name, epsilon=1e-6)

    def project(x: str, name: str, rows: int, columns: int) -> str:
        values = rng.standard_normal((rows, columns)) / np.sqrt(rows)
        weights = f"{name}.weights"
        if decoder.block > 0:
            parts = [f"{name}.codes", f"{name}.scales"]
            constants.update(
                zip(parts, in_blocks(values, decoder.block, decoder.dtype), strict=True)
            )
            add("DequantizeLinear", parts, weights, axis=0, block_size=decoder.block)
        else:
            constants[weights] = values.astype(decoder.dtype)
        return add("MatMul", [x, weights], name)

    def turn(x: str, heads: int) -> str:
        inputs = [x, "cos", "sin", "positions"]
        return add("RotaryEmbedding", inputs, f"{x}.turned", num_heads=heads)

    rates = 10_000.0 ** -(np.arange(0, decoder.head_size, 2) / decoder.head_size)
    angles = np.outer(np.arange(decoder.context), rates)
    constants["cos"] = np.cos(angles).astype(decoder.dtype)
    constants["sin"] = np.sin(angles).astype(decoder.dtype)

    x = norm("x", "attention_norm")
    query = turn(project(x, "query", decoder.width, decoder.width), decoder.heads)
    key = turn(project(x, "key", decoder.width, kv_width), decoder.kv_heads)
    value = project(x, "value", decoder.width, kv_width)
    nodes.append(
        helper.make_node(
            "Attention",
            [query, key, value, "", "past_key", "past_value"],
            ["attention", "present_key", "present_value"],
            "attention",
            is_causal=1,
            q_num_heads=decoder.heads,
            kv_num_heads=decoder.kv_heads,
        )
    )
    mixed = add("Add", ["x", project("attention", "out", decoder.width, decoder.width)], "mixed")
    x = norm(mixed, "mlp_norm")
    gate = project(x, "gate", decoder.width, decoder.mlp_width)
    silu = add("Mul", [gate, add("Sigmoid", [gate], "sigmoid")], "silu")
    gated = add("Mul", [silu, project(x, "up", decoder.width, decoder.mlp_width)], "gated")
    add("Add", [mixed, project(gated, "down", decoder.mlp_width, decoder.width)], "y")

    element = helper.np_dtype_to_tensor_dtype(np.dtype(decoder.dtype))

    def tokens(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, element, [1, "tokens", decoder.width])

    def caches(age: str) -> list[onnx.ValueInfoProto]:
        shape: list[int | str] = [1, decoder.kv_heads, age, decoder.head_size]
        return [
            helper.make_tensor_value_info(f"{age}_{n}", element, shape) for n in ("key", "value")
        ]

    positions = helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "tokens"])
    graph = helper.make_graph(
        nodes,
        "decoder_block",
        [tokens("x"), positions, *caches("past")],
        [tokens("y"), *caches("present")],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)


def inputs_for(decoder: Decoder, tokens: int, earlier: Arrays | None = None) -> Arrays:
    """Random tokens, which follow those of a run that gave the outputs `earlier`."""
    empty = np.zeros((1, decoder.kv_heads, 0, decoder.head_size), decoder.dtype)
    caches = {f"past_{n}": earlier[f"present_{n}"] if earlier else empty for n in ("key", "value")}
    past = caches["past_key"].shape[2]
    x = np.random.default_rng(past).standard_normal((1, tokens, decoder.width))
    return {"x": x.astype(decoder.dtype), "positions": past + np.arange(tokens)[None], **caches}


def run_on_npu(
    model: onnx.ModelProto, inputs: Arrays, target: Path = TARGET, **options: Any
) -> tuple[dict[str, Any], Arrays]:
    """The simulation's report, and the outputs."""
    shapes = {name: array.shape for name, array in inputs.items()}
    run = opsweep.simulate(model, target, inputs=inputs, input_shapes=shapes, **options)
    return run, {output["name"]: output.get("values") for output in run["outputs"]}


def run_on_onnxruntime(model: onnx.ModelProto, inputs: Arrays) -> Arrays:
    options = onnxruntime.SessionOptions()
    # Its optimiser would quantise the activations too.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [output.name for output in model.graph.output]
    return dict(zip(names, session.run(names, inputs), strict=True))


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    wide = expected.astype(np.float64)
    return float(np.linalg.norm(actual - wide) / np.linalg.norm(wide))


def main(folder: Path) -> int:
    decoder = Decoder()
    model = export(decoder)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "decoder_block.onnx")
    outputs = None
    exact = True
    for name, tokens in (("prompt", 64), ("token", 1)):
        inputs = inputs_for(decoder, tokens, outputs)
        run, outputs = run_on_npu(model, inputs, html=folder / f"{name}.html")
        error = relative_error(outputs["y"], run_on_onnxruntime(model, inputs)["y"])
        print(
            f"{name}: bit-exact {run['bit_exact']}, {run['accelerator_ms']:.3f} ms, "
            f"{run['dram_bytes']:,} bytes of DRAM traffic, {error:.1e} from ONNX Runtime"
        )
        exact = exact and run["bit_exact"]
    return 0 if exact else 1


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
