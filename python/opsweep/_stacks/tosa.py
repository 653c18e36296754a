"""Converts a TFLite model to TOSA, and runs that on Arm's reference model."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tosa_reference_model
from tosa_converter_for_tflite import TosaConverterOutputFormat, tflite_flatbuffer_to_tosa_mlir

TOSA_OPT = str(distribution("tosa-tools").locate_file("bin/tosa-opt"))
WIDEST_TARGET = (
    "specification_version=1.1.draft profiles=pro_int,pro_fp level=none "
    "extensions=int16,int4,int64,bf16,fft,variable,controlflow,doubleround,inexactround,dynamic"
)


class NotLowered(Exception):
    """The converter has no TOSA for an operator of the model."""


class Invalid(Exception):
    """One of the tools rejects the model, or what the tool before it made of it."""


@dataclass(frozen=True)
class Program:
    flatbuffer: bytes
    unsigned_outputs: list[bool]
    """TOSA's integers have no sign of their own."""


def convert(source: Path, result: Path) -> None:
    tflite_flatbuffer_to_tosa_mlir(str(source), str(result), TosaConverterOutputFormat.Text)


def complaint_about(source: Path) -> str:
    """Converts it again, since the converter gives its reason only on the standard error."""
    log, saved = source.with_suffix(".log"), os.dup(2)
    try:
        with log.open("w") as file, suppress(RuntimeError):
            os.dup2(file.fileno(), 2)
            convert(source, source.with_suffix(".mlir"))
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    return first_error(log.read_text(errors="replace"))


def first_error(diagnostics: str) -> str:
    return diagnostics.strip().partition("\n")[0].split("error: ", 1)[-1]


def serialised(text: Path) -> bytes:
    """Validates first, since the reference model does not say why it rejects a graph."""
    binary = text.with_suffix(".tosa")
    passes = [
        "--tosa-convert-integer-type-to-signless",
        f"--tosa-attach-target={WIDEST_TARGET}",
        "--tosa-validate",
        "--tosa-serialize",
    ]
    command = [TOSA_OPT, text.name, *passes, f"--tosa-flatbuffer-filename={binary.name}"]
    done = subprocess.run(command, cwd=text.parent, capture_output=True, text=True, check=False)
    if done.returncode < 0:
        raise RuntimeError(f"tosa-opt ended with signal {-done.returncode}: {done.stderr[:500]}")
    if done.returncode > 0 or not binary.exists():
        raise Invalid(f"tosa-opt: {first_error(done.stderr)}")
    return binary.read_bytes()


class Stack:
    """`level` is TOSA's limit on sizes: "NONE", or "EIGHTK"."""

    def __init__(self, level: str = "NONE") -> None:
        if level.upper() not in ("NONE", "EIGHTK"):
            raise ValueError(f"'{level}' is not a level of TOSA: NONE or EIGHTK")
        self.level = level.upper()
        self.description = (
            f"TOSA reference model {version('tosa-tools')}, "
            f"converter {version('tosa-converter-for-tflite')}"
        )

    def load(self, model: bytes) -> Program:
        with tempfile.TemporaryDirectory() as folder:
            source, converted = Path(folder, "model.tflite"), Path(folder, "model.mlir")
            source.write_bytes(model)
            try:
                convert(source, converted)
            except RuntimeError as error:
                raise Invalid(f"the converter: {complaint_about(source) or error}") from None
            text = converted.read_text()
            if left := re.search(r'= "?(tfl\.\w+)', text):
                raise NotLowered(f"the converter leaves {left[1]} as it is")
            results = re.findall(r"func\.func @main\(.*\) -> (.*?) attributes", text)[0]
            types = re.findall(r"tensor<([^>]*)>", results)
            return Program(serialised(converted), [each.endswith("ui8") for each in types])

    def infer(self, program: Program, inputs: dict[str, Any]) -> list[Any]:
        signed = [x.view("int8") if x.dtype == "uint8" else x for x in inputs.values()]
        try:
            # On any error it looks for gdb, and spends seconds on a backtrace if it finds one.
            with patch.dict(os.environ, PATH=os.devnull):
                outputs, status = tosa_reference_model.run(
                    program.flatbuffer, signed, tosa_level=self.level
                )
        except ValueError as error:
            raise Invalid(f"the reference model: {error}") from None
        if status != tosa_reference_model.GraphStatus.TOSA_VALID:
            raise Invalid(f"the reference model ends with {status.name}")
        return [
            output.view("uint8") if unsigned else output
            for output, unsigned in zip(outputs, program.unsigned_outputs, strict=True)
        ]
