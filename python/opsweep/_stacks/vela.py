"""Compiles a TFLite model with Vela, Arm's compiler for the Ethos-U."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

# Some of Vela's functions keep the stream that was sys.stdout as it was imported.
STDOUT = os.fdopen(1, "w", closefd=False)
with redirect_stdout(STDOUT):
    from ethosu.vela import __version__, vela
    from ethosu.vela.errors import VelaError
    from ethosu.vela.tflite.Model import Model


class NotCompiled(Exception):
    """Vela gives up on the whole model."""


@dataclass(frozen=True)
class Compiled:
    on_cpu: frozenset[str]
    """The tensors that are written by operators left to the CPU."""
    reasons: str
    cycles: int

    def __str__(self) -> str:
        left = ", ".join(sorted(self.on_cpu)) or "nothing"
        return f"Left to the CPU: {left}. {self.cycles} cycles on the NPU.\n{self.reasons}"


@contextmanager
def output_to(path: Path) -> Iterator[None]:
    """Vela's core is C++, and prints past sys.stdout. A failed assertion still goes to stderr."""
    saved = os.dup(1)
    try:
        with path.open("w") as file, redirect_stdout(STDOUT):
            os.dup2(file.fileno(), 1)
            yield
    finally:
        STDOUT.flush()
        os.dup2(saved, 1)
        os.close(saved)


def left_to_cpu(compiled: bytes) -> frozenset[str]:
    model = Model.GetRootAs(compiled)
    graph = model.Subgraphs(0)
    operators = (graph.Operators(i) for i in range(graph.OperatorsLength()))
    return frozenset(
        graph.Tensors(operator.Outputs(i)).Name().decode()
        for operator in operators
        if model.OperatorCodes(operator.OpcodeIndex()).CustomCode() != b"ethos-u"
        for i in range(operator.OutputsLength())
    )


def declined_in(log: str) -> frozenset[str]:
    """A result that an operator on the NPU reads may have another name in the compiled model."""
    return frozenset(re.findall(r"(?m)^Warning \(supported operators\) .*, ofm: '(.*)'$", log))


def check_outputs(compiled: bytes) -> None:
    """No values are compared, but an output that nothing writes is wrong whatever they are."""
    model = Model.GetRootAs(compiled)
    graph = model.Subgraphs(0)
    written = {graph.Inputs(i) for i in range(graph.InputsLength())}
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        written.update(map(operator.Outputs, range(operator.OutputsLength())))
    for index in map(graph.Outputs, range(graph.OutputsLength())):
        tensor = graph.Tensors(index)
        if index not in written and model.Buffers(tensor.Buffer()).DataLength() == 0:
            name = tensor.Name().decode()
            raise RuntimeError(f"nothing in the compiled model writes its output '{name}'")


def reasons_in(log: str) -> str:
    return "\n".join(dict.fromkeys(re.findall(r"(?m)^Reason: *(.*\S)", log)))


class Stack:
    """The other settings are Vela's options, as in optimise="Size" for --optimise=Size."""

    def __init__(self, accelerator: str = "ethos-u55-128", **options: str) -> None:
        self.options = [f"--accelerator-config={accelerator}"]
        for name, value in options.items():
            flag = "--" + name.replace("_", "-")
            self.options.append(f"{flag}={value}" if value else flag)
        self.description = f"Vela {__version__}, {accelerator}"
        self.check_options()

    def check_options(self) -> None:
        """Vela looks for its model last, so it misses one only if all else is in order."""
        complaint = io.StringIO()
        with tempfile.TemporaryDirectory() as name, redirect_stderr(complaint):
            try:
                self.compile(Path(name))
            except FileNotFoundError:
                return
            except (SystemExit, VelaError, NotCompiled, KeyError) as error:
                cause = complaint.getvalue().strip().splitlines()[-1:] or [str(error)]
                raise ValueError(f"wrong settings for vela: {cause[0]}") from None

    def compile(self, folder: Path) -> str:
        """Compiles the folder's model.tflite, and returns what Vela printed."""
        log = folder / "log"
        arguments = [f"{folder}/model.tflite", f"--output-dir={folder}", *self.options]
        try:
            with output_to(log):
                status = vela.main(arguments)
        except RuntimeError as error:
            raise NotCompiled(" ".join(str(error).split())) from None
        if status:
            raise NotCompiled(log.read_text(errors="replace").strip())
        return log.read_text(errors="replace")

    def load(self, model: bytes) -> Compiled:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.tflite").write_bytes(model)
            log = self.compile(folder)
            with next(folder.glob("model_summary_*.csv")).open() as summary:
                cycles = round(float(next(csv.DictReader(summary))["cycles_total"]))
            compiled = (folder / "model_vela.tflite").read_bytes()
            check_outputs(compiled)
            return Compiled(left_to_cpu(compiled) | declined_in(log), reasons_in(log), cycles)
