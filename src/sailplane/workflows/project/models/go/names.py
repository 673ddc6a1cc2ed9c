"""How oapi-codegen turns the names of kinds, fields and values into Go's."""

import re
from functools import lru_cache
from itertools import takewhile

_INITIALISM = re.compile(
    "ACL|AMQP|API|ASCII|CPU|CSS|DB|DNS|EOF|GID|GUID|HTML|HTTP|HTTPS|ID|IP|JSON|QPS|RAM|RPC|RTP|SIP|SLA|SMTP|SQL|SSH|"
    "TCP|TLS|TS|TTL|UDP|UI|UID|URI|URL|UTF8|UUID|VM|XML|XMPP|XSRF|XSS"
)
_RUN = re.compile(r"[A-Za-z]+|[0-9]+")
_WORD = re.compile(r"[A-Z0-9]+(?:[a-z0-9]+|$)")
_SYMBOLS = {
    "$": "",
    "-": "Minus",
    "+": "Plus",
    "&": "And",
    "|": "Or",
    "~": "Tilde",
    "=": "Equal",
    ">": "GreaterThan",
    "<": "LessThan",
    "#": "Hash",
    ".": "Dot",
    "*": "Asterisk",
    "^": "Caret",
    "%": "Percent",
    "_": "Underscore",
}


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


@lru_cache(maxsize=8192)
def camel(text: str) -> str:
    """`diskIdRef` as `DiskIDRef`, and `v1beta1` as `V1Beta1`."""
    words = _WORD.findall("".join(map(capitalized, _RUN.findall(text))))
    return "".join(word.upper() if _INITIALISM.fullmatch(word.upper()) else word for word in words)


def exported(text: str) -> str:
    """Like `camel`, but always a name that a package exports. The symbols at its start are spelt out."""
    name = "".join(_SYMBOLS[each] for each in takewhile(_SYMBOLS.__contains__, text)) + camel(text)
    return f"N{name}" if name[:1].isdigit() else name or "Empty"


def group_path(group: str) -> tuple[str, ...]:
    return tuple(group.split("."))[::-1]
