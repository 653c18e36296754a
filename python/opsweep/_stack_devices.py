"""The devices `openvino`, `tract`, `iree` and `tvm`, each of which wraps a module of `_stacks`."""

from __future__ import annotations

import importlib
import inspect
import re
from typing import Any, ClassVar

from opsweep._case import Case
from opsweep._device import Device, Outcome, Refused
from opsweep._native import InputError

_ANY_GRAPH = ("graphs", "optionals", "sequences", "open_sizes", "empty_sizes")


class _StackDevice(Device):
    """An error while a model loads is a refusal. One from a model that has loaded is a crash."""

    name: ClassVar[str]

    def __init__(self, **settings: str) -> None:
        try:
            stack = importlib.import_module(f"opsweep._stacks.{self.name}").Stack
        except ImportError as error:
            raise InputError(f"{error}: run `opsweep setup {self.name}`") from None
        try:
            inspect.signature(stack).bind(**settings)
        except TypeError as error:
            raise InputError(f"wrong settings for {self.name}: {error}") from None
        try:
            self._stack = stack(**settings)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.description = self._stack.description
        self._loaded: Any = None

    def _refusal(self, error: Exception) -> str | None:
        """The stack's reason for declining a model, or None if the error is a crash."""
        return str(error)

    def load_case(self, case: Case) -> None:
        try:
            self._loaded = self._stack.load(case.model)
        except Exception as error:
            if (reason := self._refusal(error)) is None:
                raise
            raise Refused(reason) from None

    def run(self, case: Case) -> Outcome:
        # None of these stacks hands a node that it lacks to another.
        return Outcome(self._stack.infer(self._loaded, case.inputs), "native")

    def unload_case(self) -> None:
        self._loaded = None


class OpenVino(_StackDevice):
    name = "openvino"
    domains = ("com.microsoft",)
    takes = (*_ANY_GRAPH, "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4")

    def _refusal(self, error: Exception) -> str | None:
        # Each layer that passes the error on adds a line, and causes are told apart by the first.
        preamble = "Exception from|Check 'false'|FrontEnd API failed|Model wasn't fully|Summary:"
        return re.sub(rf"(?m)^({preamble}).*\n(-- )?", "", str(error)).strip()


class Tract(_StackDevice):
    name = "tract"
    takes = _ANY_GRAPH

    def _refusal(self, error: Exception) -> str:
        # The first lines name the node, and the last gives the cause.
        lines = [line.strip() for line in str(error).strip().splitlines()]
        return (
            f"{re.sub(r'^[0-9]+: ', '', lines[-1])}\n{lines[0]}" if len(lines) > 1 else str(error)
        )

    def run(self, case: Case) -> Outcome:
        try:
            return super().run(case)
        except Exception as error:
            # tract finds that a kernel lacks a type only when the node runs.
            reason = self._refusal(error)
            if re.match(
                r".*(does not support|is not a number|only supports|not supported)", reason
            ):
                raise Refused(reason) from None
            raise


class Iree(_StackDevice):
    name = "iree"
    takes = _ANY_GRAPH

    def _refusal(self, error: Exception) -> str | None:
        text = str(error)
        if re.search(r"(?m)^Error code: -", text):  # a signal ended iree-compile
            return None
        diagnostic = re.search(r"error: (.*)", text)
        # The dump of the node goes on a line of its own, so that like refusals read alike.
        return re.sub(r": (?=%\S+ = )", "\n", diagnostic[1], count=1) if diagnostic else text


class Tvm(_StackDevice):
    name = "tvm"
    takes = _ANY_GRAPH

    def _refusal(self, error: Exception) -> str | None:
        # Its importer declines with exceptions of every type, some of which have no text.
        return f"{type(error).__name__}: {error}"
