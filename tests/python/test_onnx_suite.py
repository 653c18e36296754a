"""`opsweep.backend` and our shape inference, on the cases that ship with onnx."""

import re
import unittest
from fnmatch import fnmatchcase
from pathlib import Path

import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test import BackendTest
from onnx.backend.test.loader import load_model_tests

from opsweep import _native, backend

MANUAL = (Path(__file__).parents[2] / "docs/arithmetic.md").read_text()
# The manual's table is the one list of the node tests that do not pass: a count, names, a reason.
LISTED = [
    (int(count), re.findall(r"`([^`]+)`", names))
    for count, names in re.findall(r"^\| (\d+) \| (`test_[^|]+) \|", MANUAL, re.MULTILINE)
]
SUITES = {
    "node": "OnnxBackendNodeModelTest",
    "simple": "OnnxBackendSimpleModelTest",
    "pytorch-converted": "OnnxBackendPyTorchConvertedModelTest",
    "pytorch-operator": "OnnxBackendPyTorchOperatorModelTest",
}


class Runner(BackendTest):
    """ONNX's own, which compares only as many tensors of a sequence as it is given."""

    @classmethod
    def assert_similar_outputs(cls, ref_outputs, outputs, *arguments, **options):
        for expected, actual in zip(ref_outputs, outputs, strict=True):
            if isinstance(expected, list):
                assert [item.shape for item in actual] == [item.shape for item in expected]
        super().assert_similar_outputs(ref_outputs, outputs, *arguments, **options)


@pytest.fixture(scope="module")
def suites():
    return Runner(backend).test_cases


def failures_in(suites, kind):
    """Runs every case. One that is skipped does not pass."""
    failures = {}
    for case in load_model_tests(kind=kind):
        result = unittest.TestResult()
        suites[SUITES[kind]](f"{case.name}_cpu").run(result)
        for _, text in result.errors + result.failures + result.skipped:
            failures[case.name] = text[-400:]
    return failures


def listed_by(patterns, names):
    return {name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)}


def test_every_node_test_passes_or_is_listed_in_the_manual(suites):
    names = [case.name for case in load_model_tests(kind="node")]
    failures = failures_in(suites, "node")
    passes = len(names) - len(failures)
    print(f"{passes} of {len(names)} node tests pass")
    rows = [listed_by(patterns, names) for _, patterns in LISTED]
    listed = set().union(*rows)
    assert {name: text for name, text in failures.items() if name not in listed} == {}
    assert listed - set(failures) == set()
    assert [len(row) for row in rows] == [count for count, _ in LISTED]
    assert f"Of the {len(names):,} node tests that ship with ONNX 1.22, {passes:,} pass" in MANUAL
    assert passes >= 1670


def test_the_loop_whose_scalar_onnxs_runner_cannot_compare_is_right():
    (case,) = (c for c in load_model_tests(kind="node") if c.name == "test_loop16_seq_none")
    data = Path(case.model_dir, "test_data_set_0")
    inputs = [numpy_helper.to_array(onnx.load_tensor(data / f"input_{i}.pb")) for i in (0, 1)]
    held = onnx.OptionalProto.FromString((data / "input_2.pb").read_bytes())
    expected = onnx.SequenceProto.FromString((data / "output_0.pb").read_bytes())
    model = onnx.load(Path(case.model_dir, "model.onnx"))
    (actual,) = backend.run_model(model, [*inputs, numpy_helper.to_optional(held)])
    assert [item.tolist() for item in actual] == [
        item.tolist() for item in numpy_helper.to_list(expected)
    ]


@pytest.mark.parametrize(
    ("kind", "unsupported"),
    [
        ("simple", ["test_strnorm_*", "test_gradient_*"]),
        ("pytorch-converted", []),
        ("pytorch-operator", []),
    ],
)
def test_onnxs_small_models_pass_but_for_strings_and_training(suites, kind, unsupported):
    failures = failures_in(suites, kind)
    excused = listed_by(unsupported, failures)
    assert {name: text for name, text in failures.items() if name not in excused} == {}


def with_inputs_as_constants(case, model):
    """Both sides then know the axes and sizes that arrive as inputs."""
    for i, value in enumerate(model.graph.input):
        if value.type.HasField("tensor_type"):
            tensor = onnx.load_tensor(Path(case.model_dir, "test_data_set_0", f"input_{i}.pb"))
            tensor.name = value.name
            model.graph.initializer.append(tensor)
    for value in model.graph.output:
        value.ClearField("type")
    return model


def agrees(ours, theirs):
    """Wherever onnx infers anything."""
    dtype, shape = ours
    sizes = [size.dim_value if size.HasField("dim_value") else None for size in theirs.shape.dim]
    same_shape = (
        shape is not None
        and len(sizes) == len(shape)
        and all(size in (None, own) for size, own in zip(sizes, shape, strict=True))
    )
    return (
        not theirs.elem_type or onnx.helper.tensor_dtype_to_np_dtype(theirs.elem_type) == dtype
    ) and (same_shape or not theirs.HasField("shape"))


def test_our_shape_inference_agrees_with_onnxs_on_the_node_cases():
    differences, count = {}, 0
    failing = [pattern for _, patterns in LISTED for pattern in patterns]
    for case in load_model_tests(kind="node"):
        if listed_by(failing, [case.name]):
            continue
        model = with_inputs_as_constants(case, onnx.load(Path(case.model_dir, "model.onnx")))
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph.output
        count += 1
        try:
            ours = _native.output_types(model.SerializeToString())
        except _native.InputError as error:
            differences[case.name] = str(error)
            continue
        if not all(agrees(a, b.type.tensor_type) for a, b in zip(ours, inferred, strict=True)):
            differences[case.name] = (
                f"{ours}, {[onnx.helper.printable_type(b.type) for b in inferred]}"
            )
    print(f"shapes: {count} cases, {len(differences)} differ")
    # ONNX infers two sides for an STFT with no `onesided`, against its default and its tests.
    assert set(differences) == {"test_stft", "test_stft_with_window"}, differences
    assert count >= 1670
