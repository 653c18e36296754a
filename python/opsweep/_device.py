"""What a device written in Python is given, and what it gives back."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from opsweep._case import Case

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Placed = Literal["native", "folded", "fallback", "refused"]


class Refused(Exception):
    """The device does not support the case. Any other exception counts as a crash."""


@dataclass(frozen=True)
class Outcome:
    """What a device did with a case. `placed` stays None if it cannot tell."""

    outputs: Sequence[ArrayLike]
    placed: Placed | None = None
    cycles: int | None = None
    message: str = ""
    node_placements: Mapping[str, Placed] = field(default_factory=dict)
    """For a graph: where each of `case.nodes` ran. Leave out those that cannot be traced."""
    written_inputs: Sequence[str] = ()
    """The inputs whose copies in the runtime's own buffers the inference changed. A write to the
    arrays of `case.inputs` is noticed without this."""

    def __post_init__(self) -> None:
        if not isinstance(self.outputs, Sequence):
            raise TypeError(f"outputs is a {type(self.outputs).__name__}, not a list of arrays")
        if self.placed not in (None, *get_args(Placed)):
            raise ValueError(f"placed is {self.placed!r}, not one of {', '.join(get_args(Placed))}")
        for node, placed in self.node_placements.items():
            if placed not in get_args(Placed):
                raise ValueError(f"{node} is {placed!r}, not one of {', '.join(get_args(Placed))}")
        if self.cycles is not None and not 0 <= operator.index(self.cycles) < 2**63:
            raise ValueError(f"cycles is {self.cycles}, not a count")


class Device(ABC):
    """A device under test. Each worker builds one, with the settings as keyword arguments."""

    max_copies: int | None = None
    """How many may exist at once: a board is 1."""
    arithmetic: str | None = None
    """The profile that native results follow bit for bit, such as "bpu"."""
    description: str = ""
    """Recorded with the run: a firmware version, say."""
    model_format: Literal["onnx", "tflite"] = "onnx"
    domains: Sequence[str] = ()
    """Operator domains that it knows besides ONNX's own. Cases that need another are skipped."""
    takes: Sequence[str] = ()
    """What it may be sent that is withheld by default, such as "int4", "low_bit" or "optionals"."""
    computes_values: bool = True
    """False for a compiler alone: its outcomes have no outputs, and are judged on placement."""

    @abstractmethod
    def run(self, case: Case) -> Outcome:
        """Run one inference of the case, or raise Refused."""

    def load_case(self, case: Case) -> None:  # noqa: B027
        """Load the model and keep it for the calls of run() that follow, or raise Refused.

        It is called once for each case that has data, after can_run(), with the first inference.
        """

    def unload_case(self) -> None:  # noqa: B027
        """Called once the inferences of a case that load_case() took are over."""

    def place(self, case: Case) -> Placed | Outcome | None:
        """Say where a case that is too large to have data would run. None skips it."""
        return None

    def can_run(self, case: Case) -> bool:
        """False skips the case, which unlike a refusal says nothing about support."""
        return True

    def reset(self) -> None:  # noqa: B027
        """Called before its first case on a device that replaces one that crashed or hung."""

    def close(self) -> None:  # noqa: B027
        """Called when the worker has no more cases for it. An exception is reported."""
