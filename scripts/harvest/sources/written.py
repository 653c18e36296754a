"""The networks in `described`, with their inputs, and the authors of each architecture."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from ..exporters import Shape, from_keras, from_torch
from ..network import Network, Origin, Task
from .makers import image

SOURCE = "written from the architecture's description"


def _builder(path: str) -> Callable[[], Any]:
    module, name = path.split(".")
    return lambda: getattr(import_module(f"..described.{module}", __package__), name)()


def _torch(
    name: str,
    family: str,
    task: Task,
    authors: str,
    builder: str,
    opset: int,
    inputs: Shape | Mapping[str, Shape],
) -> Network:
    named = {"x": inputs} if isinstance(inputs, tuple) else inputs
    export = from_torch(_builder(f"torch_{builder}"), named, opset)
    return Network(name, family, task, Origin(f"{SOURCE}, in PyTorch", authors), export)


def _keras(name: str, family: str, task: Task, authors: str, opset: int) -> Network:
    origin = Origin(f"{SOURCE}, in Keras, through tf2onnx", authors)
    export = from_keras(_builder(f"keras_networks.{name}"), opset)
    return Network(f"keras_{name}", family, task, origin, export)


ENLARGE: Task = "super-resolution"
LEVELS = {"fine": (1, 144, 80, 80), "middle": (1, 144, 40, 40), "coarse": (1, 144, 20, 20)}

WRITTEN = [
    _torch("srcnn", "SRCNN", ENLARGE, "Dong et al.", "images.srcnn", 13, (1, 1, 128, 128)),
    _torch("espcn", "ESPCN", ENLARGE, "Shi et al.", "images.espcn", 11, (1, 1, 224, 224)),
    _torch("fsrcnn", "FSRCNN", ENLARGE, "Dong et al.", "images.fsrcnn", 13, (1, 1, 128, 128)),
    _torch("srresnet", "SRGAN", ENLARGE, "Ledig et al.", "images.srresnet", 13, image(96)),
    _torch("real_esrgan", "ESRGAN", ENLARGE, "Wang et al.", "images.real_esrgan", 11, image(128)),
    _torch(
        "compact_esrgan", "ESRGAN", ENLARGE, "Wang et al.", "images.compact_esrgan", 17, image(128)
    ),
    _torch(
        "unet", "U-Net", "segmentation", "Ronneberger et al.", "images.unet", 13, (1, 1, 256, 256)
    ),
    _torch(
        "unet_bilinear",
        "U-Net",
        "segmentation",
        "Ronneberger et al.",
        "images.unet_bilinear",
        11,
        image(256),
    ),
    _torch(
        "cyclegan", "CycleGAN", "generation", "Zhu et al.", "images.style_transfer", 11, image(256)
    ),
    _torch("dcgan", "DCGAN", "generation", "Radford et al.", "images.dcgan", 13, (1, 100, 1, 1)),
    _torch(
        "yolov5_focus", "YOLO", "detection", "Ultralytics", "detectors.FocusYolo", 12, image(640)
    ),
    _torch(
        "yolov10_head",
        "YOLO",
        "detection",
        "Ultralytics; Wang et al.",
        "detectors.DistributionHead",
        13,
        LEVELS,
    ),
    _torch(
        "deepspeech2",
        "DeepSpeech",
        "audio",
        "Amodei et al.",
        "sequences.DeepSpeech2",
        13,
        (1, 1, 161, 200),
    ),
    _torch(
        "nsnet2",
        "NSNet",
        "audio",
        "Braun and Tashev",
        "sequences.NoiseSuppressor",
        11,
        (1, 100, 257),
    ),
    _torch("ge2e", "GE2E", "audio", "Wan et al.", "sequences.SpeakerEncoder", 17, (1, 160, 40)),
    _torch(
        "tc_resnet8",
        "TC-ResNet",
        "audio",
        "Choi et al.",
        "sequences.TemporalResNet",
        13,
        (1, 40, 98),
    ),
    _torch(
        "conv_tasnet",
        "TasNet",
        "audio",
        "Luo and Mesgarani",
        "sequences.ConvTasNet",
        17,
        (1, 1, 8000),
    ),
    _torch("crnn", "CRNN", "language", "Shi et al.", "sequences.TextReader", 11, (1, 1, 32, 100)),
    _keras("preactivation_resnet", "ResNet", "classification", "He et al.", 11),
    _keras("ds_cnn", "DS-CNN", "audio", "Zhang et al.", 13),
    _keras("edsr", "EDSR", ENLARGE, "Lim et al.", 13),
    _keras("unet", "U-Net", "segmentation", "Ronneberger et al.", 15),
    _keras("deeplab_v3_plus", "DeepLab", "segmentation", "Chen et al.", 13),
    _keras("efficientdet", "EfficientDet", "detection", "Tan et al.", 13),
    _keras("blazeface", "BlazeFace", "detection", "Bazarevsky et al.", 13),
    _keras("tiny_yolo_v3", "YOLO", "detection", "Redmon and Farhadi", 11),
    _keras("transformer_encoder", "Transformer", "language", "Vaswani et al.", 17),
]
