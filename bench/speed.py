"""Each speed beside its peer's, in one run on one core.

python bench/speed.py NETWORKS PYTHON_WITH_SCALESIM [SECTION...]
"""

import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from scale_sim import run_scale_sim
from workloads import Array, Layer, normal, one_node, with_random_weights

import opsweep
from opsweep import backend
from opsweep.fixed import Encoding, Profile

PROGRAM = Path(opsweep.__file__).parent / "bin" / "opsweep"
CORES = os.sched_getaffinity(0)
LAYERS = [
    Layer("3x3, 256 to 256", 58, 3, 256, 256),
    Layer("1x1, 256 to 256", 56, 1, 256, 256),
    Layer("7x7, 3 to 64", 229, 7, 3, 64, 2),
    Layer("depthwise 3x3, 256", 58, 3, 256, 256, groups=256),
]
Rows = Iterator[tuple[str, str, str, str]]


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def session_of(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options)


def peer_seconds(model: onnx.ModelProto, x: Array) -> float:
    session = session_of(model.SerializeToString())
    return least_seconds(partial(session.run, None, {model.graph.input[0].name: x}), 7)


def quantised(model: onnx.ModelProto, x: Array) -> onnx.ModelProto:
    """uint8 by int8 in fused operators, which is ONNX Runtime's fastest path."""

    class Samples:
        get_next = partial(next, iter([{model.graph.input[0].name: x}]), None)

    with TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "float.onnx"))
        quantization.quantize_static(
            Path(folder, "float.onnx"),
            Path(folder, "int8.onnx"),
            Samples(),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
        )
        return onnx.load(Path(folder, "int8.onnx"))


def simulation_seconds(model: onnx.ModelProto, target: str, **options: Any) -> tuple[float, float]:
    """Of the hardware model alone, and of all that `simulate` does with the model's file."""
    runs = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(model, path)
        whole = least_seconds(lambda: runs.append(opsweep.simulate(path, target, **options)), 7)
    if not all(run["bit_exact"] for run in runs):
        raise RuntimeError(f"the model of {target} is not bit-exact")
    return min(float(run["host_seconds"]) for run in runs), whole


def command(*arguments: object) -> tuple[float, int]:
    """Its seconds, and the peak bytes of its largest process."""
    words = ["time", "-f", "%M", PROGRAM, *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024


def sweep_command(*arguments: object) -> tuple[float, int]:
    with TemporaryDirectory() as folder:
        return command("run", *arguments, "--out", folder)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"


def mb(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def networks() -> Rows:
    for name in ("resnet18", "yolov8n", "mobilenet_v2"):
        model = with_random_weights(Path(sys.argv[1], f"{name}.onnx"))
        x = normal(*(d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim))
        peer = peer_seconds(quantised(model, x), x)
        for device, target in (("BPU", "x5"), ("NPU", "armnn-nnapi")):
            times = simulation_seconds(model, target, inputs=x)
            for part, ours in zip(("the model alone", "all of simulate"), times, strict=True):
                row = f"{name} on the {device}, {part}"
                yield row, ms(ours), ms(peer), f"{ours / peer:.1f}x its time"


def array() -> Rows:
    layer = Layer("AlexNet", 227, 11, 3, 96, 4)
    peer = run_scale_sim(str(Path(sys.argv[2]).absolute()), [layer], 32, 32)
    ours, _ = simulation_seconds(layer.model(), "armnn-nnapi")
    yield "AlexNet's first layer", ms(ours), ms(peer.seconds), f"{peer.seconds / ours:.0f}x faster"
    with TemporaryDirectory() as folder:
        onnx.save(layer.model(), Path(folder, "layer.onnx"))
        _, size = command("simulate", Path(folder, "layer.onnx"), "--target=armnn-nnapi")
    yield "Its memory", mb(size), mb(peer.peak_bytes), f"{size / peer.peak_bytes:.2f} of it"


def rates(name: str, macs: int, ours: float, peer: float) -> tuple[str, str, str, str]:
    rate, peer_rate = (f"{macs / seconds / 1e9:.2f} GMAC/s" for seconds in (ours, peer))
    return name, rate, peer_rate, f"{peer / ours:.2f} of its speed"


def floats() -> Rows:
    def measure(name: str, op: str, x: Array, w: Array, macs: int, **attributes: Any) -> Rows:
        model = one_node(op, x, [w], **attributes)
        ours = least_seconds(partial(backend.prepare(model).run, [x]))
        yield rates(f"fp32 {op}, {name}", macs, ours, peer_seconds(model, x))

    for layer in LAYERS:
        yield from measure(
            layer.name, "Conv", *layer.operands(), layer.macs(), **layer.attributes()
        )
    a, b = normal(1024, 1024), normal(1024, 1024).T.copy()
    yield from measure("1024", "MatMul", a, b, 1024**3)
    yield from measure("1024, integers", "MatMul", np.round(a), np.round(b), 1024**3)
    b[1::2] = -b[::2]
    yield from measure("1024, cancelling", "MatMul", a + 4096, b, 1024**3)


def fixed_point() -> Rows:
    bpu = Profile("bpu")
    for layer, dtype in [*((each, np.int8) for each in LAYERS), (LAYERS[0], np.int16)]:
        x, w = layer.operands()
        operands = bpu.quantise(x, dtype), bpu.quantise(w, np.int8)
        run = partial(bpu.run, "Conv", *operands, output=Encoding(dtype, 1), **layer.attributes())
        one, zero = np.array(1, np.float32), np.array(0, np.uint8)
        constants = [one, zero, operands[1].codes, one, zero.astype(np.int8), one, zero]
        codes = operands[0].codes.astype(np.uint8)
        peer = peer_seconds(one_node("QLinearConv", codes, constants, **layer.attributes()), codes)
        name = f"{np.dtype(dtype)} reference Conv, {layer.name}"
        yield rates(name, layer.macs(), least_seconds(run), peer)


def small_cases() -> Rows:
    """The peer's loop is handed finished models and inputs, and only compares."""
    grid = {"channels": "1..10", "filters": "1..10", "height": "3..12", "width": "3..5"}
    cases = opsweep.cases("x5", ops="Conv", grid=grid, filter="Conv/*")
    work = [(case.model, case.inputs) for case in cases]

    def loop() -> None:
        for model, inputs in work:
            proto = onnx.load_from_string(model)
            proto.opset_import[0].version = 19  # the evaluator has no older DequantizeLinear
            expected = ReferenceEvaluator(proto).run(None, inputs)
            np.allclose(session_of(model).run(None, inputs), expected, atol=1)

    words = [f"--grid={name}={values}" for name, values in grid.items()]
    seconds, _ = sweep_command("--target=x5", "--ops=Conv", "--filter=Conv/*", "--jobs=1", *words)
    peer = least_seconds(loop, 1)
    ours, theirs = (f"{len(work) / each:.0f} a second" for each in (seconds, peer))
    yield "Small Conv cases, end to end", ours, theirs, f"{peer / seconds:.1f}x as many"


def jobs() -> Rows:
    one, _ = sweep_command("--target=armnn-nnapi", "--jobs=1")
    os.sched_setaffinity(0, CORES)
    two, _ = sweep_command("--target=armnn-nnapi", "--jobs=2")
    yield "Two jobs on two cores, beside one on one", ms(two), ms(one), f"{one / two:.2f}x faster"

    def alone_on(core: int) -> float:
        os.sched_setaffinity(0, {core})  # of this thread, and of what it starts
        return sweep_command("--target=armnn-nnapi", "--jobs=1")[0]

    with ThreadPoolExecutor(2) as pool:
        both = max(pool.map(alone_on, sorted(CORES)[:2]))
    name = "The machine's limit: two separate sweeps at once"
    yield name, ms(both), ms(one), f"{2 * one / both:.2f}x the work"


def commands() -> Rows:
    large = Path(sys.argv[1], "yolov8x.onnx")
    for name, arguments in {
        "targets": ["targets"],
        "check yolov8x": ["check", large, "--target=x5"],
        "simulate yolov8x --timing-only": ["simulate", large, "--target=x5", "--timing-only"],
    }.items():
        yield f"`{name}`", ms(least_seconds(partial(command, *arguments))), "", ""


def growth() -> Rows:
    """The peer is the same work at a tenth of the size."""
    conv = [
        "--level=full",
        "--ops=Conv",
        "--filter=Conv/*",
        "--grid=channels=32",
        "--grid=width=500",
    ]
    gemm = ["--ops=Gemm", "--grid=m=1..32", "--grid=n=1..32"]
    for name, arguments, small, large in (
        ("Ten times the tensor", conv, "height=200", "height=2000"),
        ("102,400 cases, beside 10,240", gemm, "k=5,15,25,35,45,56,66,76,86,96", "k=1..100"),
    ):
        (seconds, size), (peer, peer_size) = (
            sweep_command("--target=x5", *arguments, f"--grid={each}") for each in (large, small)
        )
        ratios = f"{seconds / peer:.1f}x the time, {size / peer_size:.1f}x the memory"
        yield name, f"{ms(seconds)}, {mb(size)}", f"{ms(peer)}, {mb(peer_size)}", ratios


SECTIONS = [networks, array, floats, fixed_point, small_cases, jobs, commands, growth]


def main() -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    print("| Work | opsweep | Peer | Ratio |\n|---|---|---|---|")
    for section in SECTIONS:
        if section.__name__ in (sys.argv[3:] or [section.__name__]):
            os.sched_setaffinity(0, {min(CORES)})
            for row in section():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
