"""Sweep a vendor's documented operator limits on a device, against bit-exact references."""

from opsweep._cases import Case, cases
from opsweep._check import check
from opsweep._native import InputError
from opsweep._native import version as __version__
from opsweep._sweep import Run, sweep

__all__ = ["Case", "InputError", "Run", "__version__", "cases", "check", "sweep"]
