"""`opsweep.backend` as a user calls it, and the parts of a model that only the reader sees."""

import numpy as np
import pytest
from onnx import helper, parser

import opsweep
from opsweep import backend

HEADER = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>\n'
FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]{}>\n'
LOCAL = FUNCTION.format("")
X = np.float32([-2, 3])


def model_of(body, *functions):
    return parser.parse_model(
        f"{HEADER}main (float[2] x) => (float[2] y) {{ {body} }}\n" + "\n".join(functions)
    )


def result_of(body, *functions):
    return backend.run_model(model_of(body, *functions), X)["y"].tolist()


def test_inputs_come_in_order_or_by_name_and_set_symbolic_sizes():
    text = HEADER + "main (float[N, 2] a, float[2] b) => (float[N, 2] y) { y = Sub(a, b) }"
    prepared = backend.prepare(parser.parse_model(text))
    assert prepared.run([np.float32([[1, 1]]), X])[0].tolist() == [[3, -2]]
    assert prepared.run({"b": X, "a": np.zeros((3, 2), np.float32)}).y.tolist() == [[2, -3]] * 3


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([], "takes 1 inputs, not 0"),
        ({"z": X}, r"inputs are \['x'\], not \['z'\]"),
        ([X.astype(np.float64)], "float64"),
        ([X[:1]], "axis 0 of input 'x' is 1, not 2"),
        ([X[:, None]], "input 'x' has rank 1"),
        ([np.array(["a", "b"])], "not a tensor"),
    ],
)
def test_wrong_inputs_are_named(inputs, cause):
    with pytest.raises(opsweep.InputError, match=cause):
        backend.run_model(model_of("y = Neg(x)"), inputs)


def test_a_node_has_the_meaning_of_its_opset():
    node, x = helper.make_node("Softmax", ["x"], ["y"], axis=0), np.zeros((2, 2), np.float32)
    assert backend.run_node(node, [x], opset_version=11)[0][0, 0] == 0.25
    assert backend.run_node(node, [x])[0][0, 0] == 0.5


def test_nested_calls_keep_their_values_apart():
    twice = LOCAL + "twice (x) => (y) { t = Identity(x) y = Add(t, x) }"
    fourfold = LOCAL + "fourfold (t) => (x) { y = local.twice(t) x = local.twice(y) }"
    assert result_of("t = local.fourfold(x) y = local.twice(t)", fourfold, twice) == [-16, 24]


def test_an_attribute_comes_from_the_call_then_the_function_then_the_operator():
    body = "(x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }"
    with_default = LOCAL + "leak <slope: float = 0.5> " + body
    assert result_of("y = local.leak<slope = 2.0>(x)", with_default) == [-4, 3]
    assert result_of("y = local.leak(x)", with_default) == [-1, 3]
    assert result_of("y = local.leak(x)", LOCAL + "leak <slope> " + body) == [np.float32(-0.02), 3]


def test_a_call_may_leave_out_inputs_and_outputs():
    clip = LOCAL + "clip (x, low) => (y, unused) { y = Clip(x, low) unused = Neg(x) }"
    assert result_of("y = local.clip(x)", clip) == [-2, 3]


def test_overloads_are_told_apart():
    a = FUNCTION.format(', overload: "a"') + "f (x) => (y) { y = Neg(x) }"
    b = FUNCTION.format(', overload: "b"') + "f (x) => (y) { y = Abs(x) }"
    assert result_of("y = local.f:a(x)", a, b) == [2, -3]
    assert result_of("y = local.f:b(x)", a, b) == [2, 3]


def test_check_names_a_functions_nodes_after_the_call():
    model = model_of("y = local.f(x)", LOCAL + "f (x) => (y) { t = Relu(x) y = Tanh(t) }")
    nodes = opsweep.check(model.SerializeToString(), "onnx")["nodes"]
    assert [node["name"] for node in nodes] == ["f_0/Relu_0", "f_0/Tanh_1"]


DOUBLING = [
    *(
        LOCAL + f"f{i} (x) => (y) {{ t = local.f{i + 1}(x) y = local.f{i + 1}(t) }}"
        for i in range(40)
    ),
    LOCAL + "f40 (x) => (y) { y = Neg(x) }",
]


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        ([LOCAL + "f0 (x) => (y) { y = local.f0(x) }"], "call themselves"),
        (DOUBLING, "expand to more than 200000 nodes"),
        ([LOCAL + "f0 () => (y) { y = Constant<value_float = 1.0>() }"], "only 0 inputs"),
        ([LOCAL.replace("18", "11") + "f0 (x) => (y) { y = Softmax(x) }"], "Softmax of opset 11"),
        ([], "unknown operator 'local.f0'"),
    ],
)
def test_functions_that_cannot_be_inlined_are_refused(functions, cause):
    with pytest.raises(opsweep.InputError, match=cause):
        result_of("y = local.f0(x)", *functions)


def test_a_branch_may_call_a_function_on_a_value_that_the_file_defines_later():
    model = model_of(
        """c = Constant<value = bool {1}>()
        y = If(c) <then_branch = a () => (float[2] p) { p = local.f(late) },
                   else_branch = b () => (float[2] q) { q = Abs(x) }>
        late = Neg(x)""",
        LOCAL + "f (x) => (y) { y = Relu(x) }",
    )
    nodes = opsweep.check(model.SerializeToString(), "onnx")["nodes"]
    assert [node["op"] for node in nodes] == ["Constant", "Neg", "If"]
    assert backend.is_compatible(model)
    assert backend.run_model(model, X)[0].tolist() == [2, 0]
