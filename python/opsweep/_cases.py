"""The cases that a target's rules give."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from opsweep import _native
from opsweep._arguments import Grid, Level, StrPath, as_selection
from opsweep._case import Case
from opsweep._check import Model
from opsweep._from_model import Calibration, Inputs, as_model_source

if TYPE_CHECKING:
    from numpy.typing import NDArray


class PlannedCase(Case):
    """A case with what is expected of it. Its tensors are built on request, and not kept."""

    def __init__(self, plan: _native.Plan, index: int, inference: int = 0) -> None:
        self._plan = plan
        self._index = index
        fields = json.loads(plan.describe(index))
        self.id: str = fields["id"]
        self.op: str = fields["op"]
        self.params: dict[str, int | str] = fields["params"]
        self.rule: str | None = fields["rule"]
        self.dtype: str = fields["dtype"]
        self.documented: str = fields["documented"]
        self.everyday: bool = fields["everyday"]
        """Whether it is a layer of a real network."""
        self.inference = inference
        self.inferences: int = fields.get("inferences", 1)
        self.cost: float = plan.cost(index)
        """Roughly its work, in elements."""
        self.placement_only: bool = plan.placement_only(index)

    @property
    def model(self) -> bytes:
        return self._plan.build(self._index, self.inference).model()

    @property
    def inputs(self) -> dict[str, NDArray[Any]]:
        return self._plan.build(self._index, self.inference).inputs()

    @property
    def options(self) -> dict[str, bool]:
        return dict.fromkeys(sorted(self._plan.build(self._index, self.inference).options), True)

    @property
    def expected(self) -> list[NDArray[Any]]:
        """The reference's outputs, in the target's arithmetic if the case is native."""
        if self.placement_only:
            raise _native.InputError(f"{self.id} has no values at this level")
        return self._plan.expected(self._index, self.inference)

    def each_inference(self) -> list[PlannedCase]:
        """The case once for each inference of its model, with that one's inputs and outputs."""
        return [PlannedCase(self._plan, self._index, each) for each in range(self.inferences)]

    def mismatch(self, outputs: Iterable[NDArray[Any]]) -> str | None:
        """How outputs miss the float reference's bounds, or None if they meet them."""
        return self._plan.build(self._index, self.inference).mismatch(list(outputs))


def cases(
    target: StrPath,
    *,
    ops: str | Iterable[str] | None = None,
    filter: str | None = None,
    level: Level | None = None,
    seed: int | None = None,
    grid: Grid | None = None,
    failed_in: StrPath | None = None,
    from_model: Model | None = None,
    inputs: Inputs | None = None,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    calibration: Calibration | None = None,
    method: str | None = None,
    nodes: Mapping[str, str | Sequence[str]] | None = None,
    hb_config: StrPath | None = None,
) -> list[PlannedCase]:
    """List the cases that a sweep with the same arguments would run."""
    model = as_model_source(from_model, inputs, input_shapes, calibration, method, nodes, hb_config)
    selection = as_selection(ops, filter, level, seed, grid, failed_in, model)
    plan = _native.Plan(os.fspath(target), selection)
    return [PlannedCase(plan, index) for index in range(len(plan))]
