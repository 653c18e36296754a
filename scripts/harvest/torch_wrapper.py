"""Gives any PyTorch model the signature that exporters want."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn


class TensorsOnly(nn.Module):
    def __init__(self, model: nn.Module, keywords: list[str]) -> None:
        super().__init__()
        self.model = model
        self.keywords = keywords

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        if self.keywords == ["x"]:
            return tuple(_tensors(self.model(*inputs)))
        return tuple(_tensors(self.model(**dict(zip(self.keywords, inputs, strict=True)))))


def _tensors(result: Any) -> list[Tensor]:
    if isinstance(result, Mapping):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return [tensor for item in result for tensor in _tensors(item)]
    return [result] if isinstance(result, Tensor) else []
