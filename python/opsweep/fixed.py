"""The fixed-point profiles, on NumPy arrays. docs/fixed-point.md defines their results."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from opsweep import _native
from opsweep._native import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = ["Encoding", "Profile", "Quantised"]


@dataclass(frozen=True)
class Encoding:
    """real = scale * (code - zero_point). Several scales lie along `axis`."""

    dtype: DTypeLike
    scale: ArrayLike
    zero_point: int = 0
    axis: int = 0

    def _fields(self) -> tuple[str, list[float], int, int]:
        scales = np.asarray(self.scale, np.float32).ravel().tolist()
        return np.dtype(self.dtype).name, scales, self.zero_point, self.axis


@dataclass(frozen=True, eq=False)
class Quantised:
    """Codes, and what they stand for."""

    codes: NDArray[Any]
    encoding: Encoding

    def __post_init__(self) -> None:
        stored, wanted = np.asarray(self.codes).dtype, np.dtype(self.encoding.dtype)
        if stored != wanted:
            raise InputError(f"the codes are {stored}, but their encoding says {wanted}")

    def values(self) -> NDArray[np.float32]:
        """The real numbers."""
        scales = np.asarray(self.encoding.scale, np.float32).ravel()
        shape = [1] * np.ndim(self.codes)
        if scales.size > 1:
            shape[self.encoding.axis] = -1
        offsets = np.asarray(self.codes, np.float64) - self.encoding.zero_point
        return np.asarray(offsets * scales.reshape(shape), np.float32)


class Profile:
    """`bpu`, `nnapi` or `snpe`. Settings are those of a target's [arithmetic] table."""

    def __init__(self, name: str, **settings: int | bool | str) -> None:
        entries = {"profile": name, **settings}.items()
        table = "\n".join(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in entries)
        self._native = _native.Profile(table)

    def encoding(self, low: float, high: float, dtype: DTypeLike) -> Encoding:
        """How the profile encodes the values from `low` to `high`."""
        if not -np.inf < low <= high < np.inf:
            raise InputError(f"[{low}, {high}] is not a finite range")
        return Encoding(dtype, *self._native.encode(low, high, np.dtype(dtype).name))

    def quantise(self, values: ArrayLike, encoding: Encoding | DTypeLike) -> Quantised:
        """Given only a type, it encodes the range of the values."""
        reals = np.asarray(values, np.float32)
        if not isinstance(encoding, Encoding):
            low, high = (reals.min(), reals.max()) if reals.size else (0, 0)
            encoding = self.encoding(float(low), float(high), encoding)
        return Quantised(self._native.quantise(reals, encoding._fields()), encoding)

    def run(
        self,
        op: str,
        *inputs: Quantised | ArrayLike | None,
        output: Encoding | Sequence[Encoding | None] | None,
        opset: int = 21,
        **attributes: float | str | Sequence[int] | Sequence[float],
    ) -> Any:
        """Run an ONNX operator, or a vendor's such as "nnapi.CONV_2D".

        An input of None is absent. The result is Quantised as `output` says, or a plain array if
        that is None. A list of encodings gives a list of results.
        """
        encodings = list(output) if isinstance(output, Sequence) else [output]
        arrays = self._native.run(
            op,
            opset,
            [None if each is None else _operand(each) for each in inputs],
            [each._fields() if each else None for each in encodings],
            attributes,
        )
        results = [
            Quantised(array, encoding) if encoding else array
            for array, encoding in zip(arrays, encodings, strict=True)
        ]
        return results if isinstance(output, Sequence) else results[0]

    def run_model(self, path: str | os.PathLike[str], *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Run a .tflite model on inputs of its own types. Float nodes use the float reference."""
        return self._native.run_model(Path(path), [np.asarray(each) for each in inputs])


def _operand(
    value: Quantised | ArrayLike,
) -> tuple[NDArray[Any], tuple[str, list[float], int, int] | None]:
    if isinstance(value, Quantised):
        return np.asarray(value.codes), value.encoding._fields()
    return np.asarray(value), None
