"""Time `opsweep check` on chains of 10,000 and of 100,000 nodes.

python bench/check_scaling.py build/bin/opsweep
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CHAINS = [("Relu",), ("Conv", "Relu"), ("Conv", "Relu", "Softmax", "Add", "Sigmoid")]


def chain(operators: tuple[str, ...], length: int) -> onnx.ModelProto:
    second_inputs = {"Conv": ["weights"], "Add": ["t0"]}
    nodes = []
    for i in range(length):
        op = operators[i % len(operators)]
        nodes.append(helper.make_node(op, [f"t{i}", *second_inputs.get(op, [])], [f"t{i + 1}"]))
    first, last = (
        helper.make_tensor_value_info(f"t{i}", TensorProto.FLOAT, [1, 8, 8, 8]) for i in (0, length)
    )
    weights = numpy_helper.from_array(np.ones((8, 8, 1, 1), np.float32), "weights")
    graph = helper.make_graph(nodes, "chain", [first], [last], [weights])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)])


def seconds_to_check(program: str, path: Path) -> float:
    start = time.perf_counter()
    subprocess.run([program, "check", path, "--target=x5"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(program: str) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "chain.onnx")
        for operators in CHAINS:
            best = []
            for length in (10_000, 100_000):
                onnx.save(chain(operators, length), path)
                best.append(min(seconds_to_check(program, path) for _ in range(2)))
            short, long = best
            print(f"{', '.join(operators)}: {short:.2f} s, {long:.2f} s, {long / short:.1f} times")


if __name__ == "__main__":
    main(sys.argv[1])
