"""Cases for a test bench that owns the process, such as a cocotb test.

with Bench("x5", ops="Conv", layout="nhwc", word_bits=32, out="runs/conv") as bench:
    for case in bench:
        words = await drive(dut, case.node)
        case.check([words])
"""

from __future__ import annotations

import atexit
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, SupportsInt

import numpy as np

from opsweep import _native
from opsweep._arguments import Grid, Level, StrPath, as_selection
from opsweep._from_model import as_model_source
from opsweep._run import Run
from opsweep._sweep import as_texts, native_options

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Bench", "BenchCase", "Node", "Operand"]


class Operand:
    """A tensor as it lies in the design's memory. A result has a type and no values."""

    def __init__(self, tensor: _native.BenchTensor) -> None:
        self._tensor = tensor
        self.name = tensor.name
        self.dtype = tensor.dtype
        self.shape = tuple(tensor.shape)
        """In the bench's layout, as is `scale_axis`."""
        self.is_constant = tensor.is_constant
        self.scales = tuple(tensor.scales)
        """None, one, or one for each index along `scale_axis`."""
        self.scale_axis = tensor.scale_axis
        self.zero_point = tensor.zero_point
        self.word_count = tensor.image_bytes // tensor.word_bytes

    def __repr__(self) -> str:
        return f"<Operand {self.name}: {self.dtype} {self.shape}>"

    def _with_values(self) -> _native.BenchTensor:
        if not self._tensor.has_values:
            raise _native.InputError(f"{self.name} is a result, which is the design's to give")
        return self._tensor

    @cached_property
    def image(self) -> bytes:
        """Little-endian, with its rows aligned and its last word filled with zeros."""
        return self._with_values().image()

    @cached_property
    def words(self) -> list[int]:
        """The image as unsigned words, with the first byte of each in its lowest bits."""
        size = self._tensor.word_bytes
        return [
            int.from_bytes(self.image[start : start + size], "little")
            for start in range(0, len(self.image), size)
        ]

    @cached_property
    def array(self) -> NDArray[Any]:
        return self._with_values().array()

    def _holds_words(self, array: NDArray[Any]) -> bool:
        is_tensor = (array.shape, array.dtype.name) == (self.shape, self.dtype)
        return array.ndim == 1 and array.dtype.kind == "u" and not is_tensor

    def _image_of(self, given: NDArray[Any] | bytes | Iterable[SupportsInt]) -> bytes:
        """Raises ValueError or OverflowError for what cannot be this tensor."""
        if isinstance(given, np.ndarray) and not self._holds_words(given):
            return self._tensor.image_of(given)
        if isinstance(given, bytes | bytearray):
            return bytes(given)
        return b"".join(int(word).to_bytes(self._tensor.word_bytes, "little") for word in given)


class Node:
    """One operator of a case. An optional operand that is absent is None."""

    def __init__(self, case: _native.BenchCase, index: int) -> None:
        self._case = case
        self._index = index
        self.name, self.op, inputs, outputs = case.nodes()[index]
        self.inputs = [Operand(case.tensor(name)) if name else None for name in inputs]
        self.outputs = [Operand(case.tensor(name)) if name else None for name in outputs]
        self.attributes: dict[str, Any] = case.attributes(index)
        """With their defaults, and a window's kernel_shape, strides, dilations and pads."""

    @cached_property
    def set_up(self) -> dict[str, list[int]]:
        """The integers that a compiler derives: multipliers, shifts, biases and tables."""
        return self._case.set_up(self._index)


class BenchCase:
    """A drawn case. Give it one of check(), skip() and fail(), which return its line of results."""

    def __init__(self, case: _native.BenchCase) -> None:
        self._case = case
        fields = json.loads(case.describe())
        self.id: str = fields["id"]
        self.params: dict[str, int | str] = fields["params"]
        self.nodes = [Node(case, index) for index in range(len(case.nodes()))]
        self.node = self.nodes[case.subject]
        """The one under test. Most cases have no other."""
        self.outputs = [Operand(case.tensor(name)) for name in case.outputs]

    def __repr__(self) -> str:
        return f"<BenchCase {self.id}>"

    @cached_property
    def expected(self) -> list[Operand]:
        """The reference's outputs, for a scoreboard that compares as they come."""
        return [Operand(tensor) for tensor in self._case.expected()]

    def check(
        self,
        outputs: Sequence[NDArray[Any] | bytes | Iterable[SupportsInt]],
        *,
        cycles: int | None = None,
    ) -> dict[str, Any]:
        """Judge what the design gave: for each output its words, its image or its array.

        One that cannot be read, such as a word with an X in it, fails the case.
        """
        if len(outputs) != len(self.outputs):
            return self.fail(
                f"the bench gave {len(outputs)} outputs, where the case has {len(self.outputs)}"
            )
        images = []
        for index, (output, given) in enumerate(zip(self.outputs, outputs, strict=True)):
            try:
                images.append(output._image_of(given))
            except (ValueError, OverflowError) as error:
                return self.fail(f"output {index} cannot be read: {error}")
        return _as_result(self._case.check(images, cycles))

    def skip(self, why: str) -> dict[str, Any]:
        """The design is not meant for this case, which is then no evidence."""
        return _as_result(self._case.skip(why))

    def fail(self, why: str) -> dict[str, Any]:
        """The design gave nothing to judge: it hung, say, or broke its protocol."""
        return _as_result(self._case.fail(why))


def _as_result(line: str) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(line)
    return result


class Bench:
    """A run whose cases a test bench draws. They are those that the backend itself must compute.

    `layout`, `word_bits` and `align` are as for exported vectors. Unless `exact` is False, the
    design must match the target's fixed-point profile bit for bit. The other keywords are those of
    `sweep`. Leaving a `with` block finishes the run, and raises AssertionError if it failed.
    """

    def __init__(
        self,
        target: StrPath,
        *,
        name: str = "design",
        layout: Literal["nchw", "nhwc"] = "nchw",
        word_bits: int | None = None,
        align: int = 1,
        exact: bool = True,
        ops: str | Iterable[str] | None = None,
        filter: str | None = None,
        level: Level | None = None,
        seed: int | None = None,
        grid: Grid | None = None,
        failed_in: StrPath | None = None,
        require: str | Iterable[str] | None = None,
        labels: Mapping[str, object] | None = None,
        out: StrPath | None = None,
        shard: str = "1/1",
        baseline: StrPath | None = None,
        waivers: StrPath | None = None,
    ) -> None:
        no_model = as_model_source(None, None, None, None, None, None, None)
        options = native_options(
            name=name,
            layout=layout,
            word_bits=word_bits or 0,
            align=align,
            exact=exact,
            require=require,
            labels=as_texts(labels),
            out=os.fspath(out or ""),
            shard=shard,
            baseline=os.fspath(baseline or ""),
            waivers=os.fspath(waivers or ""),
        )
        selection = as_selection(ops, filter, level, seed, grid, failed_in, no_model)
        self._bench = _native.Bench(os.fspath(target), selection, **options)
        self._run: Run | None = None
        self._text = ""
        atexit.register(self._finish_at_exit)

    def _finish_at_exit(self) -> None:
        """A forgotten run must not look passed, and only os._exit can change the status now."""
        failed = True
        try:
            failed = self.finish("the program ended").failed
        finally:
            print(self._text, end="", flush=True)
            if failed:
                print(
                    "opsweep: a bench's run was left open, and failed", file=sys.stderr, flush=True
                )
                os._exit(1)

    def __iter__(self) -> Iterator[BenchCase]:
        while (case := self._bench.draw()) is not None:
            yield BenchCase(case)

    def finish(self, cause: str = "") -> Run:
        """Write the run's reports, once. If cases are still unanswered or undrawn, it fails."""
        if self._run is None:
            atexit.unregister(self._finish_at_exit)
            folder, self._text = self._bench.finish(cause)
            self._run = Run(folder)
        return self._run

    def __enter__(self) -> Bench:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        run = self.finish("" if error is None else repr(error))
        ends_well = error is None or (isinstance(error, SystemExit) and not error.code)
        if run.failed and ends_well:
            raise AssertionError(self._text)
        print(self._text, end="")
