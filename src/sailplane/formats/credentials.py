"""Recognizes credentials that no schema marks: by their shape, or by the name that they stand under.

Variables, app settings and URLs are ordinary strings to a cloud, and often hold a key all the same. What only names a
credential, such as a vault's reference or a template's placeholder, is not one.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sailplane.formats.fieldpath import Segment
from sailplane.formats.unknown import is_unknown

Span = tuple[int, int]

# Each alternative has one group, which is the credential.
_SHAPES = re.compile(
    r"""://[^\s/:@"]*:([^\s/?#"]+)@"""
    r"|https?://([\w-]{20,})@"
    r"|(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\\+[nr]|[\w\s+/=:,]|-(?!----))*(?:-----END [A-Z ]+-----)?)"
    r"|\bBearer ((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{16,}=*)"
    r"|hooks\.slack\.com/services/([\w/]{20,})"
    r"|(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]*|(?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|sk_live_)[\w-]{20,})"
)
# What stands before the value in `{"name": "A", "value": "b"}`, as JSON or as YAML.
_PAIR = re.compile(r"""\b[Nn]ame\\?"?: ?\\?["']?([\w.-]{1,100})\\?["']?,?\s{0,80}\\?"?[Vv]alue\\?"?: ?""")
_NAME, _COMMENT = r"([\w.-]{1,100})", r"(?:[ \t]+#[^\n]*|[ \t\r]*)"
# What stands before any other value in a text. Prose has colons too, so a value without quotes must fill its place.
_ASSIGNMENT = re.compile(
    # `NAME=`, and a key of JSON.
    rf"(?:(?<=\\u0026)|(?<![\w.\\-])){_NAME}=(?!=)"
    rf"""|"{_NAME}\\?": ?(?=\\?")"""
    # A value in quotes, as in YAML, TOML or a program.
    rf"""|(?<![\w.\\-]){_NAME}(?:'?: +| += +)(?=["'])"""
    # A key of YAML that has several lines, or of YAML in braces.
    rf"|(?:^|(?<=\n))[ -]{{0,80}}{_NAME}: +(?=\S+{_COMMENT}\n)|\n[ -]{{0,80}}{_NAME}: +(?=\S+{_COMMENT}$)"
    rf"|[{{,] ?{_NAME}: (?=[^\s,{{}}]+(?: ?\}}|, ?[\w.-]{{1,100}}: ))"
    # A line of an INI file. A plain word there may as well be a program's variable.
    rf"|(?:^|(?<=\n))[ \t]{{0,80}}{_NAME} += +(?![a-zA-Z_]+(?!\S))(?=\S+{_COMMENT}(?:\n|$))"
)
_QUOTED = re.compile(r"""\\"(.*?)(?:\\"|$)|"((?:[^"\\\n]|\\.)*)|'([^'\n]*)|\{(?!\{)([^}\n]*)\}(?=;)""")
_IN_QUERY = re.compile(r"""([^\s&"'\\]*)""")
_IN_CONNECTION_STRING = re.compile(r"""([^;"\n]*)""")
_IN_BRACES = re.compile(r"([^\s,}]*)")
_WORD = re.compile(r"""([^\s;"]*)""")

_ALWAYS = re.compile(
    r"(password|passwd|passphrase|(client|app|api|jwt|shared)secret|secretkeybase"
    r"|(api|access|account|private|shared|master|auth|subscription|instrumentation)key"
    r"|(^|access|auth|api|bearer|refresh|sas|session)token|sharedaccesssignature)\d?$"
)
# In the name of an API's field, which is in camel case, these words mostly mean a reference: `tlsSecret`, `lockToken`.
_IN_VARIABLES = re.compile(r"(secret|secretkey|token|pwd|(\b|_)(pass|sas|pat)|^authorization)\d?$")
_FIELD_NAME = re.compile(r"[a-z][a-zA-Z0-9]*|.*/.*")
_SIGNATURE = re.compile(r"sig|(x-\w+-)?signature", re.IGNORECASE)
# Such a name is a credential's only if its value looks random: `STORAGE_KEY`, but not `PARTITION_KEY`.
_IF_RANDOM = re.compile(r"(key|credentials?|^code)\d?$")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w+/=~-]{20,}")
_NOT_SECRET = re.compile(r"public|encrypted|next_?token")

_PLACEHOLDER = re.compile(
    r"\((sensitive|redacted|credential|new\b|known\b)|\$[{(]|\{\{|(\$[A-Z_]+|%[sv]|\{[\w.]*\}|<[\w -]+>|\*+)$"
)
_SETTING_OR_REFERENCE = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|(en|dis)abled|required|optional|str|string|seconds|minutes|hours|days)$"
    r"|\d{1,3}$|/[a-z\d_./-]*$|/[\w./-]*\.\w+$|[a-z][a-z\d+]*://"
    # The clouds' IDs, as in `projects/p/secrets/s` or with colons, and a reference such as `@Vault.Secret(…)`.
    r"|/?[a-z]+s/[\w-]+/[a-zA-Z]+s/|[a-z]+:[a-z-]+:[a-z\d-]+:[a-z\d-]*:|@\w+\.\w+\("
)
_CODE = re.compile(r"[a-zA-Z_]+(\??\.[a-zA-Z_]+)+[,)]*$|[a-zA-Z_.]+[(\[]|[|>][-+]?$|[{\[]")
_FLAG = re.compile(r"--[\w.-]{1,100}")
_VALUE_KEY = re.compile(r"(.*?)values?", re.IGNORECASE)


class Holder(NamedTuple):
    """A string that has credentials in it, and its place in a larger value."""

    path: tuple[Segment, ...]
    text: str
    spans: list[Span]

    @property
    def credentials(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def masked(self, mask: Callable[[str], str]) -> str:
        parts, shown_from = [], 0
        for start, end in self.spans:
            parts += [self.text[shown_from:start], mask(self.text[start:end])]
            shown_from = end
        return "".join(parts) + self.text[shown_from:]


def holders_in(value: Any, name: str = "", at: tuple[Segment, ...] = ()) -> Iterator[Holder]:
    """The strings with credentials at any depth of `value`, which stands under the key `name`."""
    if isinstance(value, str):
        if spans := [(0, len(value))] if _is_credential(name, value) else spans_in(value):
            yield Holder(at, value, spans)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from holders_in(item, _flag_of(index, value) or name, (*at, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from holders_in(item, _name_of(str(key), value), (*at, key))


def credentials_in(value: Any) -> list[str]:
    return [each for holder in holders_in(value) for each in holder.credentials]


def holds_credentials(value: Any, name: str = "") -> bool:
    return any(holders_in(value, name))


def spans_in(text: str) -> list[Span]:
    """Where the text has credentials, in order and without overlaps."""
    shaped = (_last_group(each) for each in _SHAPES.finditer(text))
    spans: list[Span] = []
    for start, end in sorted([*shaped, *_assigned(text, _PAIR), *_assigned(text, _ASSIGNMENT)]):
        if _is_placeholder(text[start:end]):
            continue
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _assigned(text: str, lead: re.Pattern[str]) -> Iterator[Span]:
    """The values that the text puts under a credential's name, as a connection string, a URL or a script does."""
    at = 0
    while found := lead.search(text, at):
        at, name = found.end(), found[found.lastindex or 0]
        if not (_SIGNATURE.fullmatch(name) or _IF_RANDOM.search(name.lower()) or _is_named(name.upper())):
            continue
        before = text[max(found.start() - 6, 0) : found.start()]
        is_query = before.endswith(("?", "&", "&amp;", "\\u0026"))
        plain = _IN_QUERY if is_query else _IN_CONNECTION_STRING if before.endswith((";", "; ")) else _WORD
        plain = _IN_BRACES if found[0].startswith(("{", ",")) else plain
        value = _QUOTED.match(text, at) or plain.match(text, at)
        assert value is not None, "the patterns of plain values match the empty text"
        start, at = _last_group(value)
        if value.re in (_WORD, _IN_BRACES) and _CODE.match(text, start, at):
            continue
        is_variable = lead is _PAIR or value.re in (_IN_QUERY, _IN_CONNECTION_STRING)
        is_signature = at > start and found[0].endswith("=") and _SIGNATURE.fullmatch(name)
        if is_signature or _is_credential(name.upper() if is_variable else name, text[start:at]):
            yield start, at


def _is_credential(name: str, value: str) -> bool:
    is_named = _is_named(name)
    if is_named is None:
        return _RANDOM.fullmatch(value) is not None and not _SETTING_OR_REFERENCE.match(value)
    return is_named and bool(value) and not (_is_placeholder(value) or _SETTING_OR_REFERENCE.match(value))


@lru_cache(maxsize=4096)
def _is_named(name: str) -> bool | None:
    """Whether this is a name for a credential. None means that it depends on the value."""
    lower = name.lower()
    joined = re.sub(r"[^a-z\d]", "", lower)
    if _NOT_SECRET.search(lower):
        return False
    if _ALWAYS.search(joined):
        return True
    if _FIELD_NAME.fullmatch(name):
        return False
    if _IN_VARIABLES.search(lower) or joined.endswith("secretkey"):
        return True
    return None if _IF_RANDOM.search(lower) else False


def _name_of(key: str, siblings: dict[Any, Any]) -> str:
    """The name that a member stands under: its key, or for the `value` of `{name: …, value: …}` that name."""
    if found := _VALUE_KEY.fullmatch(key):
        for ending in ("name", "Name", "key", "Key"):
            if isinstance(name := siblings.get(found[1] + ending), str):
                return name.upper()  # The name is a variable's, even if it is written like a field's.
    return key


def _flag_of(index: int, items: list[Any]) -> str:
    """The flag whose value an item of a command line is, as in `["--password", "…"]`."""
    flag, item = items[index - 1] if index else None, items[index]
    is_pair = isinstance(flag, str) and isinstance(item, str) and not item.startswith("-")
    return str(flag) if is_pair and _FLAG.fullmatch(str(flag)) else ""


def _is_placeholder(value: str) -> bool:
    return is_unknown(value) or _PLACEHOLDER.match(value) is not None


def _last_group(found: re.Match[str]) -> Span:
    return found.span(found.lastindex or 0)
