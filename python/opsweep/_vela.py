"""The `vela` device."""

from __future__ import annotations

from opsweep._case import Case
from opsweep._device import Device, Outcome, Placed, Refused
from opsweep._native import InputError

try:
    from opsweep._stacks.vela import NotCompiled, Stack
except ImportError as error:
    raise InputError(f"{error}: run `opsweep setup vela`") from None


class Vela(Device):
    """Vela should leave to the CPU whatever it declines, so any error of its own is a refusal."""

    model_format = "tflite"
    computes_values = False
    takes = ("graphs",)

    def __init__(self, **settings: str) -> None:
        try:
            self._stack = Stack(**settings)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.description = self._stack.description

    def run(self, case: Case) -> Outcome:
        try:
            compiled = self._stack.load(case.model)
        except NotCompiled as error:
            raise Refused(str(error)) from None
        nodes: dict[str, Placed] = {
            name: "fallback" if name in compiled.on_cpu else "native" for name in case.nodes
        }
        placed: Placed = "fallback" if "fallback" in nodes.values() else "native"
        return Outcome([], placed, compiled.cycles or None, compiled.reasons, node_placements=nodes)

    def place(self, case: Case) -> Outcome:
        return self.run(case)
