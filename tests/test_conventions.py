"""Rules for the tests themselves."""

import re
from pathlib import Path

TESTS = Path(__file__).parent
# `sleep(0)` only lets other tasks run.
SLEEP = re.compile(r"\bsleep\((?!0\))|\bwait_for_timeout\(")
MAY_SLEEP = {
    "support/waiting.py",  # The polling helpers, and injected delays.
    "pipeline/sdk_function.py",  # A program that plays a slow function.
}


def test_no_test_sleeps_except_on_virtual_time():
    """Wait with `eventually` or `tests/support/reconciles.py`, or give a unit test the marker `looptime`."""
    sleeping = [
        str(path.relative_to(TESTS))
        for path in TESTS.rglob("*.py")
        if SLEEP.search(text := path.read_text()) and "mark.looptime" not in text
    ]
    assert set(sleeping) == MAY_SLEEP
