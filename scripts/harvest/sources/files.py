"""Networks that are ONNX files already."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

from ..network import Export, Network, Origin, Task

LIGHT = Origin("the light models in onnx's test data", "the ONNX Model Zoo's contributors")
X5 = Origin("rebuilt from the architectures that the RDK X5 model zoo times", "D-Robotics")

LIGHT_FAMILIES = {
    "bvlc_alexnet": "AlexNet",
    "densenet121": "DenseNet",
    "inception_v1": "Inception",
    "inception_v2": "Inception",
    "resnet50": "ResNet",
    "shufflenet": "ShuffleNet",
    "squeezenet": "SqueezeNet",
    "vgg19": "VGG",
    "zfnet512": "AlexNet",
}
X5_FAMILIES = {
    "mobilenet": "MobileNet",
    "mobileone": "MobileOne",
    "repvgg": "RepVGG",
    "resne": "ResNet",
    "yolo": "YOLO",
}


def light_networks() -> list[Network]:
    folder = Path(onnx.__file__).parent / "backend/test/data/light"
    return [
        Network(name, family, "classification", LIGHT, _copy(folder / f"light_{name}.onnx"))
        for name, family in LIGHT_FAMILIES.items()
    ]


def x5_networks(folder: Path) -> list[Network]:
    found = []
    for path in sorted(folder.glob("**/networks/*.onnx")):
        family = next(name for start, name in X5_FAMILIES.items() if path.stem.startswith(start))
        is_detector = family == "YOLO" and not path.stem.endswith("_cls")
        task: Task = "detection" if is_detector else "classification"
        found.append(Network(path.stem, family, task, X5, _copy(path)))
    return found


def hub_networks() -> list[Network]:
    minilm = "Xenova/all-MiniLM-L6-v2"
    piper = "rhasspy/piper-voices"
    kokoro = "onnx-community/Kokoro-82M-v1.0-ONNX"
    sentence = dict.fromkeys(("input_ids", "attention_mask", "token_type_ids"), (1, 128))
    # Without noise, the speech is equally long on every run.
    quiet = {"input_lengths": np.array([48]), "scales": np.array([0, 1, 0], np.float32)}
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return [
        Network(
            "minilm",
            "BERT",
            "language",
            Origin(f"{minilm} on the Hugging Face hub", "Sentence Transformers and Xenova"),
            _download(minilm, "onnx/model.onnx", sentence, {}),
        ),
        Network(
            "piper",
            "VITS",
            "audio",
            Origin(f"{piper} on the Hugging Face hub", "the Rhasspy project"),
            _download(piper, voice, {"input": (1, 48)}, quiet),
        ),
        Network(
            "kokoro",
            "StyleTTS",
            "audio",
            Origin(f"{kokoro} on the Hugging Face hub", "hexgrad and the ONNX Community"),
            _download(
                kokoro,
                "onnx/model.onnx",
                {"input_ids": (1, 16), "style": (1, 256)},
                {"speed": np.ones(1, np.float32)},
            ),
        ),
    ]


def _copy(source: Path) -> Export:
    def export(path: Path) -> None:
        shutil.copyfile(source, path)

    return export


def _download(
    repository: str,
    file: str,
    shapes: Mapping[str, tuple[int, ...]],
    settings: Mapping[str, NDArray[Any]],
) -> Export:
    """Each of the model's inputs gets one of `shapes`, or becomes one of `settings`."""

    def export(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        model = onnx.load_from_string(Path(hf_hub_download(repository, file)).read_bytes())
        for value in list(model.graph.input):
            if value.name in settings:
                model.graph.input.remove(value)
                stored = numpy_helper.from_array(settings[value.name], value.name)
                model.graph.initializer.append(stored)
                continue
            for dim, size in zip(value.type.tensor_type.shape.dim, shapes[value.name], strict=True):
                dim.dim_value = size
        onnx.save(model, path)

    return export
