"""Small ONNX models for the tests."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, parser

from opsweep import backend

# The BPU's planted faults in carrying tiles through several layers.
BETWEEN_TILES = [
    "cascade_runs_ahead_of_its_input",
    "rolling_buffer_drops_its_halo",
    "rolling_buffer_wraps_a_byte_late",
]


def model_of(nodes, inputs, constants=None, opset=11, output_type=TensorProto.FLOAT):
    """`inputs` maps names to shapes. The last node gives the output."""
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, inputs[name]) for name in inputs],
        [helper.make_tensor_value_info(nodes[-1].output[0], output_type, None)],
        [numpy_helper.from_array(np.asarray(v), name) for name, v in (constants or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def parsed(text, opset=11, **constants):
    """A model from ONNX's own syntax. Each node has the name of its first result."""
    imports = f'"": {opset}, "acme": 1, "com.microsoft": 1'
    model = parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]>{text}")
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    for each in model.graph.node:
        each.name = each.output[0]
    return model


def node(op, inputs, output, **attributes):
    return helper.make_node(op, inputs.split(), [output], name=output, **attributes)


def run(op, *inputs, opset=22, outputs=1, **attributes):
    """One node on the reference. None stands for an absent input."""
    names = ["" if each is None else f"x{i}" for i, each in enumerate(inputs)]
    node = helper.make_node(op, names, [f"y{i}" for i in range(outputs)], **attributes)
    arrays = [np.asarray(each) for each in inputs if each is not None]
    results = backend.run_node(node, arrays, opset_version=opset)
    return results[0] if outputs == 1 else results


def residual_network():
    rng = np.random.default_rng(0)

    def weights(*shape):
        return (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)

    pads = {"pads": [1] * 4}
    nodes = [
        node("Conv", "x w0", "conv0", **pads),
        node("BatchNormalization", "conv0 gain shift shift gain", "norm"),
        node("Sigmoid", "norm", "gate"),
        node("Mul", "norm gate", "silu"),
        node("Conv", "silu w1", "conv1", **pads),
        node("Add", "conv1 silu", "sum"),
        node("Relu", "sum", "relu"),
        node("Softmax", "relu", "softmax", axis=3),
        node("Conv", "softmax w1", "conv2", strides=[2, 2]),
    ]
    constants = {"w0": weights(24, 3, 3, 3), "w1": weights(24, 24, 3, 3)}
    constants |= {"gain": 1 + np.abs(weights(24)), "shift": weights(24) / 4}
    return model_of(nodes, {"x": [1, 3, 32, 32]}, constants)
