"""Each framework's own way to ONNX, with its default settings: that is what users deploy."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .network import Export

Shape = tuple[int, ...]

# PyTorch's tracing exporter wrote the older opsets, and its Dynamo exporter writes the recent ones.
FIRST_DYNAMO_OPSET = 18


def from_torch(build: Callable[[], Any], inputs: Mapping[str, Shape], opset: int) -> Export:
    """`inputs` names arguments of `forward`. Those called `*_ids` or `*_mask` are integers."""

    def export(path: Path) -> None:
        import torch

        from .torch_wrapper import TensorsOnly

        torch.set_num_threads(1)
        torch.manual_seed(0)
        model = TensorsOnly(build(), list(inputs)).eval()
        examples = tuple(
            torch.ones(shape).long() if name.endswith(("_ids", "_mask")) else torch.rand(shape)
            for name, shape in inputs.items()
        )
        with torch.no_grad():
            # An exporter drops a bias of zeros or a scale of ones, which training never leaves.
            for parameter in model.parameters():
                parameter += 1e-3 * torch.rand_like(parameter)
        dynamo = opset >= FIRST_DYNAMO_OPSET
        torch.onnx.export(
            model, examples, path, opset_version=opset, dynamo=dynamo, external_data=False
        )

    return export


def from_keras(build: Callable[[], Any], opset: int) -> Export:
    def export(path: Path) -> None:
        import keras
        import tensorflow as tf
        import tf2onnx

        keras.utils.set_random_seed(0)
        model = build()
        # As for PyTorch. Moving variances stay positive.
        for weight in model.weights:
            weight.assign_add(1e-3 * tf.random.uniform(weight.shape))
        signature = [tf.TensorSpec((1, *model.input_shape[1:]))]
        infer = tf.function(lambda x: model(x, training=False))
        tf2onnx.convert.from_function(infer, signature, opset=opset, output_path=str(path))

    return export
