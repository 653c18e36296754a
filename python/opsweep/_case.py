"""A case as a device sees it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Case(ABC):
    """A model and its inputs. A device is told nothing of what is expected from it."""

    id: str
    op: str
    """The row, as the vendor's list names it."""
    placement_only: bool
    """Too large for the level, so it has shapes and no data."""
    nodes: Sequence[str] = ()
    """In a sweep, the ONNX model's nodes whose placement is asked for. A TFLite operator has no
    name, and goes by that of the tensor that it writes."""
    constants: Sequence[str] = ()
    """In a sweep, the inputs of a placement-only model that stand for constants."""
    inference: int = 0
    """Which inference of the model this is. Those of one case have the same `id` and `model`."""
    inferences: int = 1
    """How many inferences the case has."""

    def __repr__(self) -> str:
        return f"<Case {self.id}>"

    @property
    @abstractmethod
    def model(self) -> bytes:
        """The case as a standard ONNX model, unless the device asked for another format."""

    @property
    @abstractmethod
    def inputs(self) -> dict[str, NDArray[Any]]:
        """The model's inputs by name, in order; empty for a placement-only case."""

    @property
    @abstractmethod
    def options(self) -> dict[str, bool]:
        """The switches that are on for the node under test, such as run_on_bpu."""
