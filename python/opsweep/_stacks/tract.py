"""Runs an ONNX model on tract."""

import os
import tempfile
from pathlib import Path
from typing import Any

import tract

# A backtrace with each error takes far longer than a model does.
os.environ.setdefault("RUST_LIB_BACKTRACE", "0")


def to_array(tensor: Any) -> Any:
    try:
        return tensor.to_numpy()
    except tract.TractError:  # sizes have a type of their own, which ONNX calls int64
        return tensor.convert_to(tract.DatumType.I64).to_numpy()


class Stack:
    """`runtime` is as tract names it: "cuda" or "metal", say."""

    def __init__(self, runtime: str = "default") -> None:
        try:
            self.runtime = tract.runtime_for_name(runtime)
        except tract.TractError as error:
            raise ValueError(f"tract has no runtime '{runtime}' here: {error}") from None
        self.description = f"tract {tract.version()}, {runtime} runtime"

    def load(self, model: bytes) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            path.write_bytes(model)
            return self.runtime.prepare(tract.onnx().load(path).into_model())

    def infer(self, runnable: Any, inputs: dict[str, Any]) -> list[Any]:
        return [to_array(output) for output in runnable.run(list(inputs.values()))]
