"""`python://` packages: providers and functions that are installed beside Sailplane."""

import importlib
from functools import partial
from importlib.metadata import entry_points
from typing import TypeVar

from sailplane import sdk
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_entry_point
from sailplane.formats.text import did_you_mean
from sailplane.managed.provider import Provider, ProviderSettings
from sailplane.pipeline.contract import Function
from sailplane.sdk.calling import explained
from sailplane.sdk.functions import respond
from sailplane.sdk.providers import implement

_T = TypeVar("_T")
_functions: dict[str, Function] = {}


def provider(settings: ProviderSettings, address: str) -> Provider:
    declared = _load("sailplane.providers", address, sdk.Provider)
    try:
        return implement(declared, settings)
    except (TypeError, NameError, AttributeError) as error:  # `implement` evaluates its type annotations.
        raise explained(error) from None


def function(address: str) -> Function:
    if address not in _functions:
        _functions[address] = partial(respond, _load("sailplane.functions", address, sdk.Function))
    return _functions[address]


def _load(group: str, address: str, expected: type[_T]) -> _T:
    importlib.invalidate_caches()  # The package may have been installed since the controller started.
    name, known = parse_entry_point(address), entry_points(group=group)
    if name not in known.names:
        raise SailplaneError(
            f"no Python package beside Sailplane has the entry point {name} in {group}. "
            f"Install it there.{did_you_mean(name, known.names)}"
        )
    try:
        found = known[name].load()
    except (Exception, SystemExit) as error:
        raise SailplaneError(f"cannot import {known[name].value}: {explained(error)}") from None
    if not isinstance(found, expected):
        raise SailplaneError(f"{known[name].value} is not a sailplane.sdk.{expected.__name__}")
    return found
