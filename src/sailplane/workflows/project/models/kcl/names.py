"""How `kcl import` turns the names of groups, kinds and fields into those of folders and schemas."""

import re
from collections.abc import Iterator
from functools import lru_cache

_INITIALISMS = (
    "ACL|API|ASCII|CPU|CSS|DNS|EOF|GUID|HTML|HTTPS|HTTP|ID|IPv4|IPv6|IP|JSON|LHS|OAI|QPS|RAM|RHS|RPC|SLA|SMTP|SQL|"
    "SSH|TCP|TLS|TTL|UDP|UID|UI|URI|URL|UTF8|UUID|VM|XML|XMPP|XSRF|XSS"
)
"""One that starts with another comes before it."""
_UPPER = frozenset(_INITIALISMS.upper().split("|"))
_INITIALISM = re.compile(f"({_INITIALISMS})(?![a-z])")
_SYMBOLS = {"@": "At", "&": "And", "|": "Pipe", "$": "Dollar", "!": "Bang"}
_WORD = re.compile(r"[A-Z][a-z0-9]*|[a-z0-9]+|[@&|$!]")


def _words(text: str) -> Iterator[str]:
    for index, part in enumerate(_INITIALISM.split(text)):
        yield from [part] if index % 2 else (_SYMBOLS.get(word, word) for word in _WORD.findall(part))


def pascal(text: str) -> str:
    """`diskIdRef` as `DiskIDRef`. A word of one letter keeps its case, and so joins the word before it."""
    name = "".join(
        word.upper() if word.upper() in _UPPER else word.capitalize() if len(word) > 1 else word
        for word in _words(text)
    )
    return f"Nr{name}" if name[:1].isdigit() else name[:1].upper() + name[1:]


@lru_cache(maxsize=4096)
def group_path(group: str) -> tuple[str, ...]:
    """`cert-manager.io` as `io/manager/cert`, and `db.m.example.org` as `org/example/dbm`."""
    return tuple(word.lower() for word in _words(pascal(pascal(group))))[::-1]


def module_name(kind: str) -> str:
    return kind.lower().replace("-", "")
