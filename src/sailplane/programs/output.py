"""This process's standard output."""

import io
import sys


def buffer_stdout() -> None:
    """With PYTHONUNBUFFERED, which many images set, Python drops the rest of a write that a signal interrupts."""
    out = sys.stdout
    if isinstance(raw := out.buffer, io.RawIOBase):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), out.encoding, out.errors, line_buffering=True)
