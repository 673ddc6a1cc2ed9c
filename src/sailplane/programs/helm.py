"""`python -m sailplane.programs.helm` runs the pinned helm, which it downloads on first use."""

import asyncio
import os
import sys

from sailplane.errors import SailplaneError
from sailplane.programs import downloads, pins

if __name__ == "__main__":
    try:
        program = asyncio.run(downloads.fetch(pins.helm(pins.this_platform())))
    except SailplaneError as error:
        sys.exit(f"error: {error}")
    os.execv(program, ["helm", *sys.argv[1:]])
