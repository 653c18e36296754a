"""The `tosa` device."""

from __future__ import annotations

from opsweep._case import Case
from opsweep._device import Device, Outcome, Refused
from opsweep._native import InputError

try:
    from opsweep._stacks.tosa import Invalid, NotLowered, Program, Stack
except ImportError as error:
    raise InputError(f"{error}: run `opsweep setup tosa`") from None


class Tosa(Device):
    """It has no CPU to fall back to, and says nothing of placement."""

    model_format = "tflite"
    takes = ("graphs",)

    def __init__(self, level: str = "NONE") -> None:
        try:
            self._stack = Stack(level)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.description = self._stack.description
        self._program: Program | Invalid = Invalid()

    def can_run(self, case: Case) -> bool:
        """Only converting it shows whether TOSA has the operator for this type."""
        if case.placement_only:
            return True
        try:
            self._program = self._stack.load(case.model)
        except NotLowered:
            return False
        except Invalid as error:
            self._program = error
        return True

    def run(self, case: Case) -> Outcome:
        if isinstance(self._program, Invalid):
            raise Refused(str(self._program))
        try:
            return Outcome(self._stack.infer(self._program, case.inputs))
        except Invalid as error:
            raise Refused(str(error)) from None

    def unload_case(self) -> None:
        self._program = Invalid()
