"""The low-bit types against ml_dtypes, weights in blocks, and which devices get them."""

import json

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opsweep
from opsweep import _native, backend

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LOW_BIT = [np.dtype(getattr(ml_dtypes, name)) for name in _native.ml_types() if name != "bfloat16"]
FLOATS = [dtype for dtype in LOW_BIT if "float" in dtype.name]
EXPONENT = np.dtype(ml_dtypes.float8_e8m0fnu)
WIDE_FLOATS = [np.dtype(each) for each in ("float16", ml_dtypes.bfloat16, "float32", "float64")]
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
ALL = [*LOW_BIT, *WIDE_FLOATS, *INTEGERS, np.dtype(bool)]


def is_float(dtype):
    return "float" in dtype.name


def info(dtype):
    return ml_dtypes.finfo(dtype) if is_float(dtype) else ml_dtypes.iinfo(dtype)


def every_value(dtype):
    """Of a type of over 16 bits: every value and tie of the low-bit types, and its neighbours."""
    if dtype.kind == "b":
        return np.array([False, True])
    if info(dtype).bits <= 16:
        return np.arange(2 ** info(dtype).bits).astype(f"u{dtype.itemsize}").view(dtype)
    if not is_float(dtype):
        powers = [1 << bit for bit in range(info(dtype).bits - 1)]
        near = [
            base + step
            for power in powers
            for base in (power, power // 2 * 3)
            for step in (-1, 0, 1)
        ]
        return np.concatenate([np.arange(-(2**17), 2**17), near]).astype(dtype)
    # bfloat16 has all of those values and ties.
    marks = every_value(np.dtype(ml_dtypes.bfloat16)).astype(dtype)
    return np.concatenate([marks, np.nextafter(marks, np.inf), np.nextafter(marks, -np.inf)])


def cast(values, dtype, opset=25, **attributes):
    to = helper.np_dtype_to_tensor_dtype(dtype)
    node = helper.make_node("Cast", ["x"], ["y"], to=to, **attributes)
    (result,) = backend.run_node(node, [values], opset_version=opset)
    assert result.dtype == dtype
    return result


def rounded_to_odd(values):
    """As float32, so that ml_dtypes' conversion by way of that type rounds only once."""
    exact = values.astype(np.longdouble if values.dtype.kind in "iu" else np.float64)
    single = exact.astype(np.float32)
    inexact = np.isfinite(single) & (single != exact) & (single.view(np.uint32) % 2 == 0)
    towards = np.where(exact > single, np.inf, -np.inf).astype(np.float32)
    return np.where(inexact, np.nextafter(single, towards), single)


def assert_same(ours, theirs):
    a, b = ours.astype(np.float64), theirs.astype(np.float64)
    np.testing.assert_array_equal(a, b)
    assert (np.signbit(a) == np.signbit(b))[~np.isnan(a)].all()


@pytest.mark.parametrize("own", LOW_BIT, ids=str)
def test_every_conversion_is_that_of_ml_dtypes(own):
    for source, target in [*((own, other) for other in ALL), *((other, own) for other in ALL)]:
        values = every_value(source)
        reals = values.astype(np.float64)
        attributes = {}
        if target == EXPONENT:
            values = values[(reals >= 2.0**-127) & (reals <= 2.0**127) | np.isnan(reals)]
            attributes = {"round_mode": "nearest"}
        elif target.name == "float4_e2m1fn":
            values = values[~np.isnan(reals)]
        elif is_float(source) and not is_float(target) and target.kind != "b":
            values = values[(reals > info(target).min - 1) & (reals < info(target).max + 1)]
        if is_float(target):
            theirs = rounded_to_odd(values).astype(target)
        elif is_float(source):
            theirs = values.astype(np.float64).astype(target)
        else:
            theirs = values.astype(np.int64).astype(target)
        assert values.size > 0
        assert_same(cast(values, target, saturate=0, **attributes), theirs)


@pytest.mark.parametrize("dtype", [each for each in FLOATS if each != EXPONENT], ids=str)
@pytest.mark.parametrize("opset", [23, 24])
def test_a_cast_saturates_as_the_standards_table_says(dtype, opset):
    largest = float(info(dtype).max)
    ours = cast(np.float32([1e30, -1e30, np.inf, -np.inf]), dtype, opset)
    at_infinity = np.nan if opset < 24 and dtype.name.endswith("fnuz") else largest
    assert_same(ours, np.array([largest, -largest, at_infinity, -at_infinity]))


@pytest.mark.parametrize(
    ("attributes", "exponents"),
    [
        ({}, [-127, -127, 0, 1, 1, 127, 127]),
        ({"round_mode": "down"}, [-127, -127, 0, 0, 0, 127, 127]),
        ({"round_mode": "nearest", "saturate": 0}, [np.nan, np.nan, 0, 0, 1, np.nan, np.nan]),
    ],
)
def test_an_exponent_rounds_as_it_is_told(attributes, exponents):
    values = np.float32([0, 2.0**-130, 1, 1.25, 1.5, 1.25 * 2.0**127, np.inf])
    assert_same(cast(values, EXPONENT, **attributes), np.exp2(np.float64(exponents)))


@pytest.mark.parametrize("dtype", LOW_BIT, ids=str)
@pytest.mark.parametrize("raw", [True, False])
def test_files_pack_them_as_onnx_does(dtype, raw):
    values = every_value(dtype)
    values = np.resize(values[np.isfinite(values.astype(np.float32))], (3, 85))
    tensor = numpy_helper.from_array(values)
    assert _native.packed(values) == tensor.raw_data
    if not raw:
        tensor.int32_data.extend(tensor.raw_data)
        tensor.ClearField("raw_data")
    (read,) = backend.run_node(helper.make_node("Constant", [], ["y"], value=tensor), [])
    assert read.tobytes() == values.tobytes()


class Plain(opsweep.Device):
    def run(self, case):
        inputs = case.inputs
        return opsweep.Outcome(list(backend.run_model(onnx.load_from_string(case.model), inputs)))


class TakesInt4(Plain):
    takes = ("int4",)


class Misspelt(Plain):
    takes = ("int_4",)


def outcomes(run, dtype):
    return {result["reason"] for result in run.results if result["dtype"] == dtype} - {"weak"}


def test_a_device_gets_only_the_types_that_it_declares(cli, tmp_path):
    def sweep(name, device, ops="Reshape", **options):
        choice = {"ops": ops, "filter": "*/base/random", "out": tmp_path / name}
        return opsweep.sweep("onnx", device=device, **choice, **options)

    old = sweep("old", Plain, require=["all"])
    assert not old.failed
    assert outcomes(old, "int4") == outcomes(old, "float8_e5m2") == {"withheld"}
    assert f"{len(LOW_BIT)} withheld" in old.summary["headline"]

    new = sweep("new", TakesInt4)
    assert outcomes(new, "int4") == {"placement_unknown"}
    assert outcomes(new, "uint4") == {"withheld"}
    assert sweep("lost", Plain, baseline=new).failed

    asked = sweep("asked", Plain, ops="Reshape,low_bit")
    assert asked.counts["pass"] == len(asked.results) == len(LOW_BIT)

    with pytest.raises(opsweep.InputError, match="int_4"):
        sweep("misspelt", Misspelt)


def test_an_older_device_gets_no_optional_and_no_open_size(tmp_path):
    class Older(Plain):
        def run(self, case):
            assert b"Optional" not in case.model
            for output in onnx.load_from_string(case.model).graph.output:
                assert output.type.tensor_type.HasField("shape")
                assert all(size.HasField("dim_value") for size in output.type.tensor_type.shape.dim)
            return super().run(case)

    choice = {"ops": "If,Loop", "filter": "*/float32/*", "out": tmp_path}
    run = opsweep.sweep("onnx", device=Older, **choice)
    assert not run.failed
    assert run.summary["withheld"] > 3


def test_a_row_of_a_new_opset_is_sent_only_if_it_is_named(tmp_path):
    def sweep(name, **choice):
        case = "Expm1/float32/base/random"
        return opsweep.sweep("onnx", device=Plain, filter=case, out=tmp_path / name, **choice)

    assert "new_opsets" in sweep("unasked").results[0]["message"]
    assert sweep("asked", ops="Expm1").counts["pass"] == 1


@pytest.mark.parametrize("form", ["npy", "bin", "hex"])
def test_vectors_have_them_only_on_request(cli, tmp_path, form):
    export = ["vectors", "export", "--target", "onnx", "--filter", "*/base/random"]
    cli(*export, "--ops", "Transpose", "--out", tmp_path / "old")
    left_out = json.loads((tmp_path / "old/manifest.json").read_text())["left_out"]
    assert "--ops int4" in left_out["Transpose/int4/base/random"]

    cli(*export, "--ops", "Transpose,low_bit", "--tensors", form, "--out", tmp_path / "new")
    for path in (tmp_path / "new").glob(f"*/output_0.{form}"):
        path.with_stem("actual_0").write_bytes(path.read_bytes())
    cli("vectors", "verify", tmp_path / "new", "--out", tmp_path / "run")
    assert opsweep.Run(tmp_path / "run").counts["pass"] == len(LOW_BIT)


CHIP = """
columns = ["npu"]
backend = "npu"
opsets = [13]
[arithmetic.blocks]
sizes = [4, 32]
{}
[op.Gemm.npu]
types = ["float32", "float16"]
block = "b.block <= 64"
[op.MatMul.npu]
types = ["float32", "float16"]
"""
FORMATS = {
    "integers": 'types = ["int4", "uint4", "int2", "int8"]\nzero_points = true',
    "microscaling": 'types = ["float4_e2m1fn", "float8_e4m3fn"]\nscales = "float8_e8m0fnu"',
}


class Unblocking(opsweep.Device):
    """Dequantises with NumPy, and leaves the product to the reference."""

    takes = ("low_bit",)

    def __init__(self, bug=""):
        self.bug = bug

    def run(self, case):
        model = onnx.load_from_string(case.model)
        onnx.checker.check_model(model, full_check=True)
        graph = model.graph
        constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        if graph.node[0].op_type == "DequantizeLinear":
            node = graph.node.pop(0)
            settings = {attribute.name: attribute.i for attribute in node.attribute}
            codes, scales, zeros = (constants[name].astype(np.float64) for name in node.input)
            axis = settings["axis"]
            blocks = np.arange(codes.shape[axis]) // settings["block_size"]
            scales = scales.take(blocks * (self.bug != "first_scale"), axis)
            zeros = zeros.take(blocks * (self.bug != "first_zero"), axis)
            weights = ((codes - zeros) * scales).astype(next(iter(case.inputs.values())).dtype)
            graph.initializer.append(numpy_helper.from_array(weights, node.output[0]))
        return opsweep.Outcome(list(backend.run_model(model, case.inputs)))


@pytest.mark.parametrize("formats", FORMATS)
def test_weights_in_blocks_mean_what_their_export_says(target_file, tmp_path, formats):
    target = target_file(CHIP.format(FORMATS[formats]))
    run = opsweep.sweep(target, device=Unblocking, filter="*blocks=*", out=tmp_path / "run")
    assert not run.failed
    assert run.counts["pass"] > 10
    sizes = {result["params"]["block_size"]: result["documented"] for result in run.results}
    assert (sizes[64], sizes[65]) == ("native", "unsupported")


@pytest.mark.parametrize("bug", ["first_scale", "first_zero"])
def test_smoke_fails_a_device_that_mixes_blocks_up(target_file, tmp_path, bug):
    target = target_file(CHIP.format(FORMATS["integers"]))
    for op in ("Gemm", "MatMul"):
        choice = {"ops": op, "filter": "*blocks=*", "out": tmp_path / op}
        assert opsweep.sweep(target, device=Unblocking, settings={"bug": bug}, **choice).failed


def test_a_target_may_quantise_to_four_bits(target_file, tmp_path):
    head = 'columns = ["npu"]\nbackend = "npu"\nopsets = [13]\n'
    arithmetic = '[arithmetic]\nprofile = "bpu"\ntypes = ["int4"]\nweights = "int4"\n'
    rows = "".join(f'[op.{op}.npu]\ntypes = ["int4"]\n' for op in ("Conv", "Add", "Sigmoid"))
    target = target_file(head + arithmetic + rows)
    run = opsweep.sweep(target, device=TakesInt4, filter="*/int4/*", out=tmp_path / "run")
    assert not run.failed
    assert run.counts["pass"] > 50


@pytest.mark.parametrize(
    ("formats", "message"),
    [
        ('types = ["int16"]', "at most 8 bits, not int16"),
        ("types = []", "at least one"),
        ('types = ["int4"]\nscales = "int8"', "scales are float32"),
    ],
)
def test_a_bad_format_of_blocks_is_named(target_file, formats, message):
    with pytest.raises(opsweep.InputError, match=message):
        opsweep.cases(target_file(CHIP.format(formats)))
