"""`opsweep.backend` and our shape inference, on the cases that ship with onnx."""

import re
import unittest
from collections import Counter
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto
from onnx.backend.test import BackendTest
from onnx.backend.test.loader import load_model_tests

from opsweep import _native, backend

OPERATORS = _native.standard_operators()
TYPES = {
    *(f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
    *("FLOAT", "FLOAT16", "BFLOAT16", "DOUBLE", "BOOL"),
}
SUITES = {
    "node": "OnnxBackendNodeModelTest",
    "simple": "OnnxBackendSimpleModelTest",
    "pytorch-converted": "OnnxBackendPyTorchConvertedModelTest",
    "pytorch-operator": "OnnxBackendPyTorchOperatorModelTest",
}

# In scope, and known to fail.
EXCEPTIONS = {
    **dict.fromkeys(
        (
            f"test_bernoulli{kind}{form}"
            for kind in ("", "_double", "_seed")
            for form in ("", "_expanded")
        ),
        "expects the draws of NumPy's generator",
    ),
    **dict.fromkeys(
        (f"test_resize_downsample_scales_{mode}_align_corners" for mode in ("linear", "cubic")),
        "takes length_resized to be input x scale, where the standard's text has the output's size",
    ),
}
SHAPE_EXCEPTIONS = {
    **dict.fromkeys(
        (
            f"test_affine_grid_{rank}{form}_expanded"
            for rank in ("2d", "3d")
            for form in ("", "_align_corners")
        ),
        "a shape comes out of an If, which has no kernel",
    ),
    "test_loop11": "a shape inside the body depends on the iteration",
}


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def lack_of(model):
    """What keeps opsweep from reading the model, or None."""
    nodes = list(nodes_of(model.graph))
    attributes = [attribute for node in nodes for attribute in node.attribute]
    types = {
        *(value.type.tensor_type.elem_type for value in [*model.graph.input, *model.graph.output]),
        *(attribute.t.data_type for attribute in attributes if attribute.HasField("t")),
        *(attribute.i for attribute in attributes if attribute.name == "to"),
    }
    if any(node.domain or node.op_type not in OPERATORS for node in nodes):
        return "operator"
    if any(opset.version < 6 for opset in model.opset_import if not opset.domain):
        return "opset"
    if not {TensorProto.DataType.Name(number) for number in types} <= TYPES:
        return "type"
    return None


def has_kernels(model):
    return all(OPERATORS[node.op_type][1] for node in model.graph.node)


def cases_in_scope(kind):
    for case in load_model_tests(kind=kind):
        model = onnx.load(Path(case.model_dir, "model.onnx"))
        if lack_of(model) is None:
            yield case, model


@pytest.fixture(scope="module")
def suites():
    return BackendTest(backend).test_cases


@pytest.mark.parametrize(("kind", "least"), list(zip(SUITES, (1200, 5, 75, 30), strict=True)))
def test_onnxs_runner_passes_every_case_in_scope(suites, kind, least):
    failures, passes = {}, 0
    for case, model in cases_in_scope(kind):
        if has_kernels(model):
            result = unittest.TestResult()
            suites[SUITES[kind]](f"{case.name}_cpu").run(result)
            for _, text in result.errors + result.failures + result.skipped:
                failures[case.name] = text[-400:]
            passes += case.name not in failures
    print(f"{kind}: {passes} pass, {len(failures)} fail")
    assert {name: text for name, text in failures.items() if name not in EXCEPTIONS} == {}
    assert kind != "node" or set(failures) == set(EXCEPTIONS)
    assert passes >= least


def test_the_manual_counts_the_node_cases_that_pass_fail_and_are_not_run():
    counts = Counter()
    for case in load_model_tests(kind="node"):
        model = onnx.load(Path(case.model_dir, "model.onnx"))
        outcome = EXCEPTIONS.get(case.name, "pass")
        counts[lack_of(model) or (outcome if has_kernels(model) else "kernel")] += 1
    manual = (Path(__file__).parents[2] / "docs/arithmetic.md").read_text()
    rows = re.findall(r"^\| ([\d,]+) \| (?:Pass|Fail|Not run)", manual, re.MULTILINE)
    assert sorted(rows) == sorted(f"{count:,}" for count in counts.values())
    assert f"Of the {counts.total():,} node tests" in manual


def with_inputs_as_constants(case, model):
    """Both sides then know the axes and sizes that arrive as inputs."""
    for i, value in enumerate(model.graph.input):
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
    same_shape = len(sizes) == len(shape) and all(
        size in (None, own) for size, own in zip(sizes, shape, strict=True)
    )
    return (
        not theirs.elem_type or onnx.helper.tensor_dtype_to_np_dtype(theirs.elem_type) == dtype
    ) and (same_shape or not theirs.HasField("shape"))


def test_our_shape_inference_agrees_with_onnxs_on_the_node_cases():
    differences, count = {}, 0
    for case, model in cases_in_scope("node"):
        model = with_inputs_as_constants(case, model)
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
    assert {name: text for name, text in differences.items() if name not in SHAPE_EXCEPTIONS} == {}
    assert set(differences) == set(SHAPE_EXCEPTIONS)
    assert count > 1300
