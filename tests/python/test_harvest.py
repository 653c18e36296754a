"""The harvest reads layers at their true shapes, and compares them by meaning."""

import json

import pytest
from onnx import parser

from harvest.data_file import line
from harvest.layer import layers
from harvest.meaning import meaning
from harvest.network import Network, Origin
from harvest.selection import classify, select
from harvest.trace import by_running


def layers_of(body, opset=13):
    model = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": {opset}]>
        network (float[1, 3, 8, 8] x) => (float y) {{ {body} }}""")
    return list(layers(by_running(model)))


def constant(name, tensor):
    return f"{name} = Constant <value = {tensor}> ()\n"


def test_a_line_has_true_shapes_and_parameters_but_no_defaults():
    found = layers_of(
        constant("dims", "int64[4] {4, 3, 3, 3}")
        + """
        w = ConstantOfShape (dims)
        a = Conv <strides = [2, 2], dilations = [1, 1], group = 1> (x, w)
        b = LeakyRelu <alpha = 0.1> (a)
        c = LeakyRelu <alpha = 0.1> (b)
        shape = Shape (c)
        y = Reshape (c, shape)"""
    )
    network = Network("tiny", "Tiny", "classification", Origin("", ""), print)
    lines = [json.loads(line(entry)) for entry in select(classify((network, x) for x in found))]

    assert [entry["op"] for entry in lines] == ["Conv", "LeakyRelu", "Reshape", "Shape"]
    assert lines[0] == {
        "op": "Conv",
        "opset": 13,
        "attributes": {"strides": [2, 2]},
        "inputs": [{"shape": [1, 3, 8, 8]}, {"shape": [4, 3, 3, 3], "constant": True}],
        "networks": 1,
        "from": "tiny",
    }
    assert lines[1]["attributes"] == {"alpha": 0.1}
    assert lines[2]["inputs"][1]["values"] == [1, 4, 3, 3]


POOL = "y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], {}> (x)"
SAME_POOL = POOL.format('auto_pad = "SAME_UPPER"')
MEAN_OF_AXES = constant("axes", "int64[2] {-1, -2}") + "y = ReduceMean (x, axes)"
BY_SCALES = constant("s", "float[4] {1, 1, 2, 2}") + "y = Resize (x, , s)"
BY_SIZES = constant("s", "int64[4] {1, 3, 16, 16}") + "y = Resize (x, , , s)"


@pytest.mark.parametrize(
    ("old", "new", "alike"),
    [
        (SAME_POOL, POOL.format("pads = [0, 0, 1, 1]"), True),
        (SAME_POOL, POOL.format("pads = [1, 1, 0, 0]"), False),
        ("y = ReduceMean <axes = [2, 3]> (x)", MEAN_OF_AXES, True),
        ("y = ReduceMean <axes = [1, 3]> (x)", MEAN_OF_AXES, False),
        ("y = Softmax <axis = 3> (x)", "y = Softmax (x)", True),
        ("y = Softmax <axis = 1> (x)", "y = Softmax <axis = 1> (x)", False),
        ("y = Elu <alpha = 1.0> (x)", "y = Elu (x)", True),
        ("y = Elu <alpha = 0.5> (x)", "y = Elu (x)", False),
    ],
)
def test_opsets_are_compared_by_meaning(old, new, alike):
    [old_layer], [new_layer] = layers_of(old, 11), layers_of(new, 18)
    assert (meaning(old_layer) == meaning(new_layer)) == alike


def test_scales_and_sizes_are_one_resize():
    [by_scales], [by_sizes] = layers_of(BY_SCALES), layers_of(BY_SIZES)
    assert str(meaning(by_scales)) == str(meaning(by_sizes)) == "Resize scales=1,1,2,2"
