"""JSON byte for byte as Go writes it. Some object names contain a hash of such JSON, and must match Crossplane's."""

import json
from typing import Any

from sailplane.formats.goverbs import plain_decimal

_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def marshal(value: Any, *, html_safe: bool = True) -> str:
    text = _marshal(value, None)
    return text.translate(_HTML_SAFE) if html_safe else text


def marshal_in_order(value: Any) -> str:
    """As Go writes a struct, whose fields are not sorted as the keys of a map are."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).translate(_HTML_SAFE)


def marshal_indented(value: Any) -> str:
    return _marshal(value, "\n").translate(_HTML_SAFE)


def _marshal(value: Any, margin: str | None) -> str:
    if isinstance(value, float):
        is_plain = value == 0 or 1e-6 <= abs(value) < 1e21
        return plain_decimal(value) if is_plain else repr(value).replace("e-0", "e-")
    if not (value and isinstance(value, dict | list)):
        return json.dumps(value, ensure_ascii=False)
    inner = margin and margin + "  "
    if isinstance(value, dict):
        colon = ": " if margin else ":"
        items = [_marshal(key, None) + colon + _marshal(value[key], inner) for key in sorted(value)]
    else:
        items = [_marshal(item, inner) for item in value]
    brackets = "{}" if isinstance(value, dict) else "[]"
    return f"{brackets[0]}{inner or ''}{(',' + (inner or '')).join(items)}{margin or ''}{brackets[1]}"
