"""The targets, against the vendors' lists and the examples in them."""

import csv
import json
import math
import resource

import numpy as np
import pytest
from onnx import TensorProto

import opsweep
from models import model_of, node

SWEPT = [
    "x5-caffe",
    "armnn-nnapi",
    *(f"snpe-{name}" for name in ("cpu", "gpu-hybrid", "gpu-fp16", "dsp", "aip")),
    *(f"miniprogram-{name}" for name in ("cpu", "ios-npu", "ios-gpu", "android-gpu")),
]


@pytest.fixture(scope="module")
def rows(cli):
    def read(target):
        listed = json.loads(cli("targets", target, "--json").stdout)["operators"]
        return {row["name"]: row["documented"] for row in listed}

    return read


@pytest.fixture(scope="module")
def lists(data_folder):
    return data_folder("OPSWEEP_SUPPORT_LISTS")


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("target", SWEPT)
@pytest.mark.long
def test_every_row_has_smoke_cases_and_none_fails(rows, tmp_path, target):
    run = opsweep.sweep(target, out=tmp_path)
    assert [(r["id"], r["message"]) for r in run.results if r["verdict"] == "fail"] == []
    assert {result["op"] for result in run.results} == {*rows(target), "graphs"}
    assert run.summary["rules"]["covered"] == run.summary["rules"]["total"]
    ran = [r for r in run.results if r["placed"] == "native" and r["verdict"] == "pass"]
    if target.endswith("-cpu"):
        assert "checks the cases, not a device" in (tmp_path / "summary.md").read_text()
    else:
        assert all(result["cycles"] for result in ran)
        products = [r for r in ran if r["op"] in ("Convolution", "CONV_2D", "Conv2D")]
        assert {result["comparison"] for result in products} == {"exact"}


def test_x5_has_the_lists_rows(rows, lists):
    cells = [line.split("|") for line in (lists / "x5.md").read_text(encoding="utf-8").splitlines()]
    listed = [
        (row[1].split("(")[0].strip(), row[2].strip())
        for row in cells
        if len(row) > 3 and row[2].strip().startswith(("BPU ", "CPU Comp")) and "/" not in row[2]
    ]
    assert len(listed) == 43 + 159
    listed = [row for row in listed if row[0] != "Function"]  # ONNX has no such operator
    for target, part in (("x5-caffe", listed[:43]), ("x5", listed[43:])):
        ours = {name.split("(")[0].strip(): placed for name, placed in rows(target).items()}
        assert set(ours) == {name for name, _ in part}
        for name, where in part:
            expected = "native" if "BPU" in where else "unsupported" if "※" in where else "fallback"
            assert ours[name] in (expected, "folded"), name


def test_arm_nn_has_the_lists_rows(rows, lists):
    listed = table(lists / "armnn-nnapi.csv")
    assert rows("armnn-nnapi") == {row["operator"]: "native" for row in listed}
    names = {"f32": "float32", "f16": "float16", "i32": "int32", "qu8": "uint8", "qs8": "int8"}
    native = {
        (case.op, case.dtype)
        for case in opsweep.cases("armnn-nnapi", filter="*/random")
        if case.documented == "native"
    }
    for row in (row for row in listed if row["operator"] in ("ADD", "ABS", "CONV_2D", "MEAN")):
        types = {dtype for op, dtype in native if op == row["operator"]}
        assert types == {names[name] for name in row["types"].split(", ")}


@pytest.mark.parametrize(("target", "column"), [("cpu", -3), ("gpu-fp16", -2), ("dsp", -1)])
def test_snpe_has_the_lists_ticks(rows, lists, target, column):
    lines = (lists / "snpe.txt").read_text(encoding="utf-8").splitlines()
    cells = [line.rstrip().split("\t") for line in lines if line.count("\t") > 5][1:]
    ours = rows(f"snpe-{target}")
    assert len(ours) == len(cells) == 56
    assert {name for name in ours if ours[name] == "native"} == {
        row[0] for row in cells if "✔" in row[column]
    }


@pytest.mark.parametrize("column", ["cpu", "ios_npu", "ios_gpu", "android_gpu"])
def test_mini_program_has_the_lists_ticks(rows, lists, column):
    listed = {row["operator"]: row[column] == "1" for row in table(lists / "miniprogram.csv")}
    ours = rows(f"miniprogram-{column.replace('_', '-')}")
    assert {name: placed == "native" for name, placed in ours.items()} == listed


@pytest.mark.parametrize(("row", "count"), [("Activation", 20), ("Binary", 19), ("Unary", 21)])
def test_mini_program_sweeps_each_function(row, count):
    cases = opsweep.cases("miniprogram-cpu", ops=row)
    assert len({case.id.split("/")[0] for case in cases}) == count


@pytest.mark.parametrize("column", ["cpu", "wasm", "webgl"])
def test_onnx_js_has_the_lists_rows(rows, lists, column):
    listed = {row["operator"]: bool(row[column]) for row in table(lists / "onnxjs.csv")}
    assert {name: placed == "native" for name, placed in rows(f"onnxjs-{column}").items()} == listed


def documented(op, *shapes, **options):
    inputs = {f"x{i}": shape for i, shape in enumerate(shapes)}
    result = TensorProto.BOOL if op in ("Equal", "Greater", "Less") else TensorProto.FLOAT
    model = model_of([node(op, " ".join(inputs), "y", **options)], inputs, output_type=result)
    return opsweep.check(model, "x5", nodes={"y": "accelerator"})["nodes"][0]["documented"]


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "Equal", "Less"])
@pytest.mark.parametrize(
    ("a", "b", "mutual", "merges"),
    [
        ([2, 3, 1, 5], [2, 1, 4, 5], True, True),
        ([1, 2, 3, 4], [1, 2, 1, 4], False, True),
        ([2, 5, 4, 5, 3], [2, 5, 1, 5, 3], False, True),
        ([2, 5, 4, 5, 2], [1, 1, 1, 5, 2], False, True),
        ([2, 5, 4, 5, 2], [2, 1, 4, 1, 2], False, False),
        ([2, 1, 4, 1, 2], [1, 5, 1, 5, 1], True, False),
    ],
)
def test_the_x5s_examples_of_broadcasting(op, a, b, mutual, merges):
    native = merges and not (mutual and op in ("Equal", "Less"))
    assert (documented(op, a, b) == "native") == native


@pytest.mark.parametrize(
    ("a", "b", "native"),
    [
        ("HDMK", "HDKN", True),
        ("HDMK", "H1KN", True),
        ("H1MK", "1DKN", False),
        ("11MK", "HDKN", True),
        ("H1MK", "HDKN", False),
        ("BHDMK", "B11KN", True),
        ("BHDMK", "B1DKN", False),
    ],
)
def test_the_x5s_examples_of_matmul(a, b, native):
    shapes = [["1BHDMKN".index(letter) + 1 for letter in letters] for letters in (a, b)]
    assert documented("MatMul", *shapes) == ("native" if native else "fallback")


def test_the_x5s_examples_of_blocks():
    assert documented("SpaceToDepth", [1, 3, 8, 8], blocksize=2) == "native"
    assert documented("SpaceToDepth", [1, 3, 8, 8], blocksize=4) == "fallback"
    assert documented("DepthToSpace", [1, 16, 4, 4], blocksize=2) == "native"
    assert documented("DepthToSpace", [1, 12, 4, 4], blocksize=2) == "fallback"


@pytest.mark.parametrize(
    ("height", "width", "native"),
    [*((2**n, 2**n, True) for n in range(1, 6)), (2, 4, True), (4, 2, False), (3, 3, False)],
)
def test_the_x5s_examples_of_nearest_resize(height, width, native):
    constants = {"roi": np.zeros(0, np.float32), "scales": np.float32([1, 1, height, width])}
    model = model_of([node("Resize", "x roi scales", "y")], {"x": [1, 3, 4, 4]}, constants)
    assert (opsweep.check(model, "x5")["nodes"][0]["documented"] == "native") == native


def test_rules_see_the_first_output_that_a_node_has():
    grid = {"type": ["int8"], "output_type": ["int16"], "outputs": ["state", "all"]}
    cases = opsweep.cases("x5", ops="LSTM", grid=grid)
    assert [case.documented for case in cases] == ["fallback"] * 2


def test_check_allocates_no_activations(cli, tmp_path):
    shape = [1, 64, 4096, 4096]
    constants = {"w": np.ones((64, 64, 1, 1), np.float32)}
    model = model_of([node("Conv", "x w", "a"), node("Relu", "a", "b")], {"x": shape}, constants)
    (tmp_path / "big.onnx").write_bytes(model.SerializeToString())

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (math.prod(shape) // 8,) * 2)

    output = cli("check", tmp_path / "big.onnx", "--target=x5", "--json", preexec_fn=limit_memory)
    assert [each["predicted"] for each in json.loads(output.stdout)["nodes"]] == ["native"] * 2


def test_the_example_target_narrows_the_x5(tmp_path, pytestconfig):
    target = pytestconfig.rootpath / "examples/my_chip.toml"
    assert target.read_text() in (pytestconfig.rootpath / "docs/targets.md").read_text()
    run = opsweep.sweep(target, ops="Conv", device="reference", out=tmp_path)
    assert not run.failed
    heights = {
        r["params"]["kernel_h"]: r["verdict"] for r in run.results if r["rule"] == "kernel_height"
    }
    assert (heights[7], heights[8]) == ("pass", "fallback")
