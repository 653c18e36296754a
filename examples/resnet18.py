"""Export timm's pretrained ResNet-18 to ONNX, and run it on both models beside ONNX Runtime.

    pip install huggingface_hub safetensors pillow onnx onnxruntime
    python examples/resnet18.py OUT_FOLDER PHOTO...

Each photograph is calibrated on the others.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageOps
from safetensors.numpy import load_file

import opsweep


def export() -> onnx.ModelProto:
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    nodes: list[onnx.NodeProto] = []

    def add(op: str, inputs: list[str], name: str, **attributes: object) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def conv_norm(x: str, conv: str, norm: str, stride: int) -> str:
        pads = [weights[f"{conv}.weight"].shape[-1] // 2] * 4
        y = add("Conv", [x, f"{conv}.weight"], conv, pads=pads, strides=[stride] * 2)
        statistics = [
            f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")
        ]
        return add("BatchNormalization", [y, *statistics], norm)

    x = add("Relu", [conv_norm("image", "conv1", "bn1", 2)], "relu")
    x = add("MaxPool", [x], "pool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{i}" for stage in range(1, 5) for i in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = add("Relu", [conv_norm(x, f"{block}.conv1", f"{block}.bn1", stride)], f"{block}.relu1")
        y = conv_norm(y, f"{block}.conv2", f"{block}.bn2", 1)
        if stride == 2:
            x = conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = add("Relu", [add("Add", [y, x], f"{block}.add")], f"{block}.relu2")
    x = add("Flatten", [add("GlobalAveragePool", [x], "mean")], "features")
    add("Gemm", [x, "fc.weight", "fc.bias"], "logits", transB=1)
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 224, 224])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1000])],
        [numpy_helper.from_array(array, name) for name, array in weights.items() if array.ndim],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)


def prepared(photo: Path) -> NDArray[np.float32]:
    pixels = np.asarray(ImageOps.fit(Image.open(photo).convert("RGB"), (224, 224))) / 255
    normalised = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return normalised.transpose(2, 0, 1)[None].astype(np.float32, order="C")


def main(folder: Path, *photos: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "resnet18.onnx"
    onnx.save(export(), model)
    session = onnxruntime.InferenceSession(model)
    for photo in photos:
        image = prepared(photo)
        (expected,) = session.run(None, {"image": image})
        with TemporaryDirectory() as samples:
            for i, other in enumerate(set(photos) - {photo} or photos):
                np.save(Path(samples, f"{i}.npy"), prepared(other))
            for target in ("x5", "armnn-nnapi"):
                run = opsweep.simulate(model, target, inputs=image, calibration=samples)
                logits = run["outputs"][0]["values"]
                cosine = (
                    np.vdot(logits, expected) / np.linalg.norm(logits) / np.linalg.norm(expected)
                )
                print(
                    f"{photo.name} on {run['device']}: class {logits.argmax()} for "
                    f"{expected.argmax()}, cosine {cosine:.4f}, bit-exact {run['bit_exact']}, "
                    f"{run['accelerator_ms']:.2f} ms"
                )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
