"""What all transforms share. Their errors do not quote the value, which may come from a Secret."""

from collections.abc import Callable
from typing import Any, TypeAlias

import re2

from sailplane.builtin.functions.inputs import Section
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import describe_type

Transform: TypeAlias = Callable[[Any], Any]


def wrong_type(expected: str, value: Any) -> SailplaneError:
    return SailplaneError(f"it takes {expected}, but was given {describe_type(value)}")


def int64(number: float) -> int:
    if not -(2**63) <= number < 2**63:
        raise SailplaneError("the result does not fit in a 64-bit integer")
    return int(number)


def compile_regexp(section: Section, key: str) -> Any:
    """RE2 has Go's syntax, and takes linear time whatever the expression."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(section.get(key, str), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise section.error(key, f"is not a regular expression in RE2's syntax: {reason}") from None
