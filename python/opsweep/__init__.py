"""Sweep a vendor's documented operator limits on a device, against bit-exact references."""

from opsweep._case import Case
from opsweep._cases import PlannedCase, cases
from opsweep._check import check
from opsweep._device import Device, Outcome, Refused
from opsweep._explore import explore
from opsweep._native import InputError
from opsweep._native import version as __version__
from opsweep._run import Run
from opsweep._simulate import simulate
from opsweep._sweep import sweep

__all__ = [
    "Case",
    "Device",
    "InputError",
    "Outcome",
    "PlannedCase",
    "Refused",
    "Run",
    "__version__",
    "cases",
    "check",
    "explore",
    "simulate",
    "sweep",
]
