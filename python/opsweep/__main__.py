"""The `opsweep` command, which is a native program inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "bin" / "opsweep"
    os.environ.setdefault("OPSWEEP_PYTHON", sys.executable)
    os.execv(program, ["opsweep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
