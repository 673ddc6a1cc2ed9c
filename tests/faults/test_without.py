"""without.py names the code that it replaces in strings, which a rename would otherwise break unnoticed."""

import inspect
from unittest.mock import patch

import pytest

from tests.faults import without

SWITCHES = [
    function
    for name, function in inspect.getmembers(without, inspect.isfunction)
    if function.__module__ == without.__name__ and not name.startswith("_")
]


@pytest.mark.parametrize("switch", SWITCHES, ids=lambda switch: switch.__name__)
def test_each_switch_replaces_code_that_exists(switch):
    without.PATCHED.clear()
    try:
        switch()
        assert without.PATCHED
    finally:
        patch.stopall()
