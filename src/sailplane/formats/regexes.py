"""Users' regular expressions. RE2 has Go's syntax, and takes linear time whatever the expression."""

from functools import lru_cache
from typing import Any

from sailplane.errors import SailplaneError


@lru_cache(maxsize=512)
def compile_regex(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise SailplaneError(f"not a regular expression in RE2's syntax: {reason}") from None
