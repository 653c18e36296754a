"""Builds a Device and answers for it, in a worker or as a program that speaks the protocol."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from opsweep import _native
from opsweep._case import Case
from opsweep._device import Device, Outcome, Refused
from opsweep._native import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(repr=False)
class _SentCase(Case):
    id: str
    op: str
    placement_only: bool
    _model: bytes
    _inputs: dict[str, NDArray[Any]]
    _options: list[str]
    nodes: Sequence[str]
    constants: Sequence[str]
    inference: int
    inferences: int

    @property
    def model(self) -> bytes:
        return self._model

    @property
    def inputs(self) -> dict[str, NDArray[Any]]:
        return self._inputs

    @property
    def options(self) -> dict[str, bool]:
        return dict.fromkeys(self._options, True)


def _as_device_class(value: object) -> type[Device]:
    if not (isinstance(value, type) and issubclass(value, Device)):
        raise InputError(f"the device {value!r} is not a subclass of opsweep.Device")
    if inspect.isabstract(value):
        raise InputError(f"the device {value.__qualname__} has no method run(case)")
    return value


def name_of(device: object) -> str:
    """The name under which `--device` finds the class."""
    cls = _as_device_class(device)
    return f"python:{cls.__module__}:{cls.__qualname__}"


def _load(name: str) -> object:
    module_name, _, class_name = name.rpartition(":")
    if not module_name or not class_name:
        raise InputError(f"the device 'python:{name}' is not of the form python:MODULE:CLASS")
    if module_name.endswith(".py"):
        path = Path(module_name)
        if not path.is_file():
            raise InputError(f"cannot load the device: there is no file {path}")
        sys.path.insert(0, str(path.parent.absolute()))
        module_name = path.stem
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot load the device {name}: {error}") from None
    if not hasattr(module, class_name):
        raise InputError(f"cannot load the device: {module.__file__} has no class {class_name}")
    return getattr(module, class_name)


class Session:
    """One open device."""

    def __init__(self, device: object, settings: dict[str, str]) -> None:
        # In a fork of a notebook or of pytest, these would lead to the parent's captures.
        sys.stdout = sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
        cls = _as_device_class(_load(device) if isinstance(device, str) else device)
        try:
            inspect.signature(cls).bind(**settings)
        except TypeError as error:
            raise InputError(f"wrong settings for {cls.__qualname__}: {error}") from None
        self.device = cls(**settings)
        self._keeps_models = any(
            getattr(cls, step) is not getattr(Device, step) for step in ("load_case", "unload_case")
        )
        self._loaded = False
        copies = self.device.max_copies
        if copies is not None and not (isinstance(copies, int) and copies > 0):
            raise InputError(f"{cls.__qualname__}.max_copies is {copies!r}, not a positive integer")

    def run(self, *fields: Any) -> Outcome | None:
        """None if the device skips the case."""
        case = _SentCase(*fields)
        if case.inference == 0:
            self._unload()
        try:
            # A device that loads nothing may prepare in can_run() for the run() that follows.
            if not self._loaded and not self.device.can_run(case):
                return None
            if case.placement_only:
                placed = self.device.place(case)
                return placed if isinstance(placed, Outcome) else Outcome([], placed)
            if self._keeps_models and not self._loaded:
                self.device.load_case(case)
                self._loaded = True
            outcome = self.device.run(case)
        except Refused as refusal:
            self._unload()
            return Outcome([], "refused", message=str(refusal))
        if not isinstance(outcome, Outcome):
            raise TypeError(f"run() returned a {type(outcome).__name__}, not an opsweep.Outcome")
        if self._loaded and case.inference + 1 == case.inferences:
            # The outputs may be views of buffers that go with the model.
            outcome = replace(outcome, outputs=[np.array(each) for each in outcome.outputs])
            self._unload()
        return outcome

    def _unload(self) -> None:
        if self._loaded:
            self._loaded = False
            self.device.unload_case()

    def close(self) -> None:
        self._unload()
        self.device.close()


def main() -> None:
    # The protocol moves to descriptors of its own, so the device and its children may print.
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.exit(_native.serve(sys.argv[1], requests, replies))
