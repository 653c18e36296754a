"""Builds an architecture from its maker's package, with random weights."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ..exporters import Shape, from_keras, from_torch
from ..network import Network, Origin, Task

TORCHVISION = Origin("torchvision", "the PyTorch contributors")
TIMM = Origin("timm", "Ross Wightman and contributors")
TRANSFORMERS = Origin("transformers", "Hugging Face and contributors")
DIFFUSERS = Origin("diffusers", "Hugging Face and contributors")
KERAS = Origin("Keras Applications, through tf2onnx", "the Keras contributors")

# A transformer's blocks are all alike, so two show as much as twelve.
DEPTHS = ("num_hidden_layers", "encoder_layers", "decoder_layers", "num_decoder_layers")
BLOCKS = 2


def image(side: int) -> Shape:
    return (1, 3, side, side)


def torchvision(
    name: str, family: str, task: Task, opset: int, inputs: Mapping[str, Shape], **options: Any
) -> Network:
    def build() -> Any:
        # Or these would download a trained backbone.
        untrained = {"weights_backbone": None} if task in ("detection", "segmentation") else {}
        model = import_module("torchvision.models").get_model(name, **untrained, **options)
        if family == "R-CNN":
            # Untrained features grow until no box is valid, and the later stages need some.
            for parameter in model.parameters():
                parameter.data *= 0.1
        return model

    return Network(name, family, task, TORCHVISION, from_torch(build, inputs, opset))


def timm(
    name: str, family: str, task: Task, opset: int, side: int = 224, **options: Any
) -> Network:
    def build() -> Any:
        model = import_module("timm").create_model(name, exportable=True, **options)
        return import_module("timm.utils").reparameterize_model(model.eval())

    return Network(name, family, task, TIMM, from_torch(build, {"x": image(side)}, opset))


def transformers(
    name: str,
    family: str,
    task: Task,
    opset: int,
    model: str,
    inputs: Mapping[str, Shape],
    hub: str | None = None,
    **options: Any,
) -> Network:
    """The configuration is that of the repository `hub`, or else the class's default."""

    def build() -> Any:
        model_class = getattr(import_module("transformers"), model)
        config_class = model_class.config_class
        config = config_class.from_pretrained(hub, **options) if hub else config_class(**options)
        for depth in DEPTHS:
            if getattr(config, depth, 0) > BLOCKS:
                setattr(config, depth, BLOCKS)
        config.use_cache = False
        return model_class(config)

    source = f"transformers, configured as {hub}" if hub else TRANSFORMERS.source
    origin = Origin(source, TRANSFORMERS.credit)
    return Network(name, family, task, origin, from_torch(build, inputs, opset))


def diffusers(
    name: str, family: str, opset: int, model: str, inputs: Mapping[str, Shape], **options: Any
) -> Network:
    def build() -> Any:
        return getattr(import_module("diffusers"), model)(**options)

    return Network(name, family, "generation", DIFFUSERS, from_torch(build, inputs, opset))


def keras(model: str, family: str, opset: int, side: int = 224) -> Network:
    def build() -> Any:
        application = getattr(import_module("keras.applications"), model)
        return application(weights=None, input_shape=(side, side, 3))

    name = f"keras_{model.lower()}"
    return Network(name, family, "classification", KERAS, from_keras(build, opset))
