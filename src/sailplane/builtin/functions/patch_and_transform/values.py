"""What all transforms share. Their errors do not quote the value, which may come from a Secret."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from sailplane.builtin.functions.inputs import InputError, Section
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import describe_type

Transform: TypeAlias = Callable[[Any], Any]


def deferred(section: Section, compile_it: Callable[[], Transform]) -> Transform:
    """Compile a part that upstream checks only once a value reaches it. Until then, a mistake is only a warning."""
    try:
        return compile_it()
    except InputError as error:
        message = str(error)
        with section.tolerating("It fails once it is used."):
            raise

    def fail(_: Any) -> Any:
        raise InputError(message)

    return fail


def wrong_type(expected: str, value: Any) -> SailplaneError:
    return SailplaneError(f"it takes {expected}, but was given {describe_type(value)}")


def int64(number: float) -> int:
    if not -(2**63) <= number < 2**63:
        raise SailplaneError("the result does not fit in a 64-bit integer")
    return int(number)


def only_inserts(template: str) -> bool:
    """Whether a format puts its strings in as they are, so that the marker of an unknown value stays whole."""
    return "%" not in re.sub(r"%(\[\d+\])?[sv%]", "", template)
