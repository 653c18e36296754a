"""Small float networks, written as exporters write them, for ONNX Runtime's tools to work on."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Net:
    """Adds a node for each call of an operator's name. Arrays among the inputs become constants."""

    def __init__(self, opset):
        self.opset, self.nodes, self.constants, self.feeds = opset, [], [], {}
        self.rng = np.random.default_rng(0)

    def input(self, name, values):
        self.feeds[name] = values
        return name

    def weights(self, *shape, terms=None):
        return (self.rng.standard_normal(shape) / np.sqrt(terms or shape[0])).astype(np.float32)

    def _name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            name = f"{op}_{len(self.nodes)}"
            results = [f"{name}_{i}" for i in range(outputs)]
            names = [self._name_of(each) for each in inputs]
            self.nodes.append(helper.make_node(op, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def model(self, outputs):
        """`outputs` maps names to shapes."""
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        results = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name, shape in outputs.items()
        ]
        graph = helper.make_graph(self.nodes, "net", inputs, results, self.constants)
        imports = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=imports, ir_version=10), self.feeds


def image_classifier(opset):
    net = Net(opset)
    image = net.input("image", net.weights(1, 3, 8, 8, terms=1))
    x = net.Conv(image, net.weights(8, 3, 3, 3, terms=27), pads=[1] * 4)
    x = net.LeakyRelu(x, alpha=0.1)
    x = net.Add(net.Mul(x, net.Sigmoid(x)), x)
    y = net.Conv(x, net.weights(8, 8, 1, 1, terms=8))
    y = net.Where(net.rng.random((8, 8)) < 0.5, x, y)
    x = net.AveragePool(net.Concat(x, y, axis=1), kernel_shape=[3, 3], strides=[2, 2])
    x = net.Flatten(net.GlobalAveragePool(x))
    x = net.Gemm(x, net.weights(10, 16, terms=4), net.weights(10), transB=1)
    return net.model({net.Softmax(x, axis=1): [1, 10]})


def _layer_norm(net, x, width):
    centred = net.Sub(x, net.ReduceMean(x, axes=[-1]))
    variance = net.ReduceMean(net.Pow(centred, 2.0), axes=[-1])
    unit = net.Div(centred, net.Sqrt(net.Add(variance, 1e-12)))
    return net.Add(net.Mul(unit, 1 + net.weights(width)), net.weights(width))


def bert(opset, heads=2, width=32, tokens=6):
    """One layer, at an opset up to 17."""
    net = Net(opset)

    def dense(x, terms, columns):
        return net.Add(net.MatMul(x, net.weights(terms, columns)), net.weights(columns))

    def unsqueeze(x, axis):
        return net.Unsqueeze(x, axes=[axis]) if opset < 13 else net.Unsqueeze(x, [axis])

    ids = net.input("input_ids", net.rng.integers(0, 50, (2, tokens)))
    kinds = net.input("token_type_ids", net.rng.integers(0, 2, (2, tokens)))
    mask = net.input("attention_mask", (np.arange(tokens) < [[tokens], [3]]).astype(np.int64))
    length = unsqueeze(net.Gather(net.Shape(ids), 1, axis=0), 0)
    places = net.Slice(np.arange(16)[None], [0], length, [1], [1])
    x = net.Add(net.Gather(net.weights(50, width), ids), net.Gather(net.weights(2, width), kinds))
    x = _layer_norm(net, net.Add(x, net.Gather(net.weights(16, width), places)), width)

    flags = net.Cast(unsqueeze(unsqueeze(mask, 1), 2), to=TensorProto.FLOAT)
    padding = net.Mul(net.Sub(1.0, flags), -10000.0)
    q, k, v = (
        net.Transpose(net.Reshape(dense(x, width, width), [0, 0, heads, width // heads]), perm=perm)
        for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    scores = net.Add(net.Div(net.MatMul(q, k), (width / heads) ** 0.5), padding)
    mixed = net.Transpose(net.MatMul(net.Softmax(scores, axis=3), v), perm=[0, 2, 1, 3])
    x = _layer_norm(net, net.Add(dense(net.Reshape(mixed, [0, 0, width]), width, width), x), width)

    y = dense(x, width, 64)
    y = net.Mul(net.Mul(y, net.Add(net.Erf(net.Div(y, 2**0.5)), 1.0)), 0.5)
    x = _layer_norm(net, net.Add(dense(y, 64, width), x), width)
    return net.model({_layer_norm(net, net.Tanh(x), width): [2, tokens, width]})


def gated_layer(opset):
    """An embedding, an RMS norm and a gated product, whose sums are no multiple of 32 long."""
    net = Net(opset)
    x = net.Gather(net.weights(50, 80, terms=1), net.input("ids", net.rng.integers(0, 50, (1, 5))))
    squares = net.Pow(x, 2.0)
    mean = net.ReduceMean(squares, axes=[-1]) if opset < 18 else net.ReduceMean(squares, [-1])
    x = net.Mul(net.Div(x, net.Sqrt(net.Add(mean, 1e-6))), 1 + net.weights(80))
    gate = net.MatMul(x, net.weights(80, 48))
    x = net.Mul(net.Mul(gate, net.Sigmoid(gate)), net.MatMul(x, net.weights(80, 48)))
    x = net.Mul(net.MatMul(x, net.Transpose(x, perm=[0, 2, 1])), 0.125)
    return net.model({net.Tanh(x): [1, 5, 5]})


def decoder_step(opset, past, tokens):
    """A layer as ONNX Runtime GenAI builds one: the lengths are worked out from the mask."""
    net = Net(opset)
    ms = {"domain": "com.microsoft"}
    weights = [net.weights(64, 128), net.weights(64, 64), 1 + net.weights(64)]
    angles = np.outer(np.arange(32), 100.0 ** -(np.arange(8) / 8)).astype(np.float32)
    x = net.input("x", net.weights(1, tokens, 64, terms=1))
    mask = net.input("mask", np.ones((1, past + tokens), np.int64))
    cache = [net.input(name, net.weights(1, 2, past, 16, terms=1)) for name in ("keys", "values")]
    count = net.ReduceSum(mask, axes=[1]) if opset < 13 else net.ReduceSum(mask, [1])
    last = net.Cast(net.Sub(count, [1]), to=TensorProto.INT32)
    total = net.Cast(net.Gather(net.Shape(mask), 1), to=TensorProto.INT32)
    packed = net.MatMul(net.SimplifiedLayerNormalization(x, weights[2]), weights[0])
    mixed, keys, values = net.GroupQueryAttention(
        *(packed, "", "", *cache, last, total, np.cos(angles), np.sin(angles)),
        **{"num_heads": 4, "kv_num_heads": 2, "do_rotary": 1, "outputs": 3, **ms},
    )
    y = net.SkipSimplifiedLayerNormalization(x, net.MatMul(mixed, weights[1]), weights[2], **ms)
    present = [1, 2, past + tokens, 16]
    return net.model({y: [1, tokens, 64], keys: present, values: present})
