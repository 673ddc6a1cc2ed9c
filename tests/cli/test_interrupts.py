"""Ctrl-C while the command starts."""

import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.integration
# It runs the console script's entry point, and presses Ctrl-C when a module is about to be imported.
SCRIPT = """
import importlib.abc, os, signal, sys
module, how = sys.argv[1:3]
del sys.argv[1:3]
signal.signal(signal.SIGINT, signal.SIG_IGN if how == "ignored" else signal.default_int_handler)

class Interrupter(importlib.abc.MetaPathFinder):
    def find_spec(self, name, *_):
        try:
            if name == module:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            raise ImportError("initialization failed") if how == "wrapped" else error

sys.meta_path.insert(0, Interrupter())
from sailplane.__main__ import main
main()
"""


@pytest.mark.parametrize(
    ("module", "how", "code"),
    [
        ("typer", "plain", -signal.SIGINT),
        ("sailplane.local.state", "plain", 130),
        ("sailplane.local.state", "wrapped", 130),
        ("typer", "ignored", 0),
    ],
)
def test_it_ends_without_a_traceback(tmp_path, module, how, code):
    argv = [sys.executable, "-c", SCRIPT, module, how, "down", "--dir", tmp_path / "plane"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
