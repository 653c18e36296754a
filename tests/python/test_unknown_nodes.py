"""One node that opsweep does not know never stops `check`."""

import json

import numpy as np
import onnx
import pytest
from tflite_models import one_operator

import opsweep
from models import parsed

W = {"w": np.ones((8, 8, 1, 1), np.float32)}


def rows(model, target="x5", **options):
    return {each["name"]: each for each in opsweep.check(model, target, **options)["nodes"]}


def placements(found):
    return [each["predicted"] for each in found.values()]


def test_an_unknown_node_is_a_row_and_the_rest_is_judged_by_the_files_shapes(cli, tmp_path):
    model = parsed(
        """g (float[n,8,8,8] x) => (float[n,8,40,8] y) <float[n,8,40,8] f> {
        c = Conv(x, w)  f = acme.Grow(c)  y = Conv(f, w) }""",
        **W,
    )
    onnx.save(model, path := tmp_path / "net.onnx")
    arguments = [path, "--target=x5", "--input-shape=x=2x8x8x8"]
    result = json.loads(cli("check", *arguments, "--json", status=1).stdout)
    assert [each["predicted"] for each in result["nodes"]] == ["native", "unsupported", "native"]
    assert result["nodes"][1]["reason"] == "opsweep does not know the operator acme.Grow"
    assert (result["nodes"][2]["reason"], result["notes"]) == (None, [])
    assert "--timing-only" in cli("simulate", *arguments, status=2).stderr
    timed = json.loads(cli("simulate", *arguments, "--timing-only", "--json", status=1).stdout)
    assert timed["nodes"][2]["macs"] == 2 * 8 * 8 * 40 * 8


def test_a_guessed_shape_is_called_a_guess_until_the_file_states_one():
    model = parsed(
        """g (float[1,4,8,8] x) => (float[1,8,8,8] y) <float[1,8,8,8] c> {
        f = acme.Widen(x)  r = Relu(f)  c = Conv(r, w)  y = Conv(c, w) }""",
        **W,
    )
    found = rows(model)
    assert placements(found) == ["unsupported", "native", "fallback", "native"]
    assert found["r"]["reason"] == "on shapes that are guessed after 'f'"
    assert found["c"]["reason"] == "not judged: its shapes are not known after 'f'"
    assert found["y"]["reason"] is None


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("f = com.microsoft.FastGelu<novelty=1>(x)", "no attribute 'novelty'"),
        ('s = Constant<value = string[1] {"a"}>()  f = Cast<to=1>(x)', "opsweep does not have"),
        ("s = Cast<to=14>(x)  f = Cast<to=1>(x)", "a type that opsweep does not have"),
        (
            """f = If<then_branch = t () => (float[1,8,8,8] a) { a = acme.Secret(x) },
                   else_branch = e () => (float[1,8,8,8] n) { n = Neg(x) }>(b)""",
            "in its body, Secret_0: opsweep does not know the operator acme.Secret",
        ),
    ],
    ids=["newer attribute", "strings", "complex", "body"],
)
def test_whatever_opsweep_lacks_is_a_row(nodes, cause):
    text = "g (float[1,8,8,8] x, bool b) => (float[1,8,8,8] y) <float[1,8,8,8] f> {"
    found = rows(parsed(f"{text} {nodes}  y = Conv(f, w) }}", **W))
    (unsupported,) = (each for each in found.values() if each["predicted"] == "unsupported")
    assert cause in unsupported["reason"]
    assert found["y"]["predicted"] == "native"


def test_a_branch_for_other_sizes_need_not_fit_these():
    model = parsed("""g (float[1,6] x, bool b) => (float[2,3] y)
        <int64[2] s = {2,3}, int64[1] t = {4}> {
        y = If<then_branch = t () => (float[2,3] a) { a = Reshape(x, s) },
               else_branch = e () => (float[4] n) { n = Reshape(x, t) }>(b) }""")
    x = np.arange(6, dtype=np.float32)[None]
    run = opsweep.simulate(model, "x5", inputs={"x": x, "b": np.array(True)})
    assert run["outputs"][0]["values"].tolist() == x.reshape(2, 3).tolist()


CAFFE = """input: "data" input_shape { dim: 1 dim: 3 dim: 16 dim: 16 }
layer { name: "a" type: "Convolution" bottom: "data" top: "a"
        convolution_param { num_output: 8 kernel_size: 3 %s } }
%s
layer { name: "z" type: "Convolution" bottom: "a" top: "z"
        convolution_param { num_output: 8 kernel_size: 3 } }"""
PYTHON = 'layer { name: "p" type: "Python" %s top: "a" python_param { module: "m" layer: "L" } }'


@pytest.mark.parametrize(
    ("field", "layer", "name", "cause"),
    [
        ("hole: 2", "", "a", "line 3: hole is no setting of this layer"),
        (
            "",
            'layer { name: "p" type: "Pooling" bottom: "a" top: "a" pooling_param { pool: SUM } }',
            "p",
            "pool is 'SUM', not one of",
        ),
        ("", PYTHON % 'bottom: "a"', "p", "caffe.Python"),
        ("", 'layer { name: "p" type: "ReLV" bottom: "a" top: "a" }', "p", "did you mean 'ReLU'"),
    ],
    ids=["fork's field", "fork's value", "Python layer", "misspelt"],
)
def test_caffes_forks_and_python_layers_are_rows(tmp_path, field, layer, name, cause):
    (path := tmp_path / "net.prototxt").write_text(CAFFE % (field, layer))
    found = rows(path, "x5-caffe")
    assert [key for key, each in found.items() if each["predicted"] != "native"] == [name]
    assert cause in found[name]["reason"]
    assert found["z"]["reason"] == f"on shapes that are guessed after '{name}'"


def test_the_user_may_say_what_a_python_layer_without_inputs_gives(tmp_path):
    (path := tmp_path / "net.prototxt").write_text(PYTHON % "" + CAFFE[CAFFE.rindex("layer {") :])
    assert rows(path, "x5-caffe")["z"]["reason"].startswith("not judged")
    found = rows(path, "x5-caffe", input_shapes={"a": [1, 3, 8, 8]})
    assert (placements(found), found["z"]["reason"]) == (["unsupported", "native"], None)


X = np.ones((2, 3, 4, 5), np.float32)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (one_operator("RFFT2D", [X], [(np.complex64, [2])]), "RFFT2D"),
        (one_operator("CAST", [X], [(np.complex64, X.shape)]), "number 8 in TFLite"),
        (one_operator("TRANSPOSE", [X, np.int32([0, 2, 1, 3])], [(np.float32, [])]), "a constant"),
        (one_operator("GATHER", [X, np.int32([0])], [(np.float32, [])], "GatherOptions",
                      batchDims=1), "batch_dims"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_tflite_operator_that_cannot_be_read_is_a_row(tmp_path, model, cause):
    (path := tmp_path / "model.tflite").write_bytes(model)
    (row,) = rows(path, "armnn-nnapi").values()
    assert row["predicted"] == "unsupported"
    assert cause in row["reason"]
