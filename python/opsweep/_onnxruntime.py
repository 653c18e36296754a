"""The `onnxruntime` device."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opsweep._case import Case
from opsweep._device import Device, Outcome, Placed, Refused
from opsweep._native import InputError

try:
    from opsweep._stacks.onnxruntime import CPU, REFUSALS, Stack
except ImportError as error:
    raise InputError(
        f"{error}: run `opsweep setup onnxruntime`, or `pip install onnxruntime`"
    ) from None

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


class OnnxRuntime(Device):
    """Settings other than the named ones are options of the provider."""

    domains = ("com.microsoft",)
    takes = (
        "low_bit",
        "optionals",
        "sequences",
        "open_sizes",
        "empty_sizes",
        "new_opsets",
        "graphs",
    )

    def __init__(self, provider: str = "CPU", optimisation: str = "none", **settings: str) -> None:
        try:
            self._stack = Stack(provider, optimisation, **settings)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.description = self._stack.description
        self._loaded: tuple[bytes, InferenceSession] | None = None

    def _session(self, model: bytes) -> InferenceSession:
        """Loaded by the first inference, so that a subclass may give run() another model."""
        if self._loaded is None or self._loaded[0] != model:
            self._loaded = model, self._stack.load(model)
        return self._loaded[1]

    def unload_case(self) -> None:
        self._loaded = None

    def _placements(
        self, session: InferenceSession, case: Case
    ) -> tuple[Placed, dict[str, Placed]]:
        """Of the case, and of those of its nodes that have kept their names."""
        placed: dict[str, Placed] = {
            node.name: "fallback" if part.ep_name == CPU != self._stack.provider else "native"
            for part in session.get_provider_graph_assignment_info()
            for node in part.get_nodes()
        }
        if not placed:
            return "folded", {}
        traced = {name: placed[name] for name in case.nodes if name in placed}
        # Inlining and fusion rename nodes, and then the whole model has to answer for them.
        answering = traced if traced and len(traced) == len(case.nodes) else placed
        return "fallback" if "fallback" in answering.values() else "native", traced

    def run(self, case: Case) -> Outcome:
        try:
            session = self._session(case.model)
            outputs = self._stack.infer(session, case.inputs)
        except REFUSALS as error:
            raise Refused(str(error)) from None
        placed, nodes = self._placements(session, case)
        return Outcome(outputs, placed, node_placements=nodes)

    def place(self, case: Case) -> Outcome | None:
        if case.constants and self._stack.provider != CPU:
            return None  # many providers take a node only if its weights are known
        try:
            placed, nodes = self._placements(self._stack.load(case.model), case)
        except REFUSALS as error:
            raise Refused(str(error)) from None
        return Outcome([], placed, node_placements=nodes)
