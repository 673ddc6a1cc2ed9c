"""JSON byte for byte as Go writes it. Hashes of it end up in names, which must not change on migration."""

import json
from typing import Any

from sailplane.formats.goverbs import plain_decimal

_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def marshal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{marshal(key)}:{marshal(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(marshal, value)) + "]"
    if isinstance(value, float):
        is_plain = value == 0 or 1e-6 <= abs(value) < 1e21
        return plain_decimal(value) if is_plain else repr(value).replace("e-0", "e-")
    return json.dumps(value, ensure_ascii=False).translate(_HTML_SAFE)
