"""A plugin's errors, reworded for someone who wrote a manifest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sailplane.terraform.fields import REDACTED, Fields, manifest_path
from sailplane.terraform.values import Diagnostic

# These differ on each try, and would turn one lasting failure into an endless series of status writes.
_REQUEST_IDS = re.compile(r",? ?\b(RequestID|HostID|request id|host id): [^,\s]*(?=[,\s]|$)", re.IGNORECASE)
_TRANSPORT = re.compile(r"operation error ([\w -]+): (\w+), https response error ")
_ATTRIBUTE_PATH = re.compile(
    r"(?<![\w/:.-])[a-z][a-z0-9_]*(?:(?:\.\d+|\[\d+\])?\.[a-z][a-z0-9_]*)*(?![\w/-])"
)
_STEP = re.compile(r"\w+")
# Anything shorter is part of ordinary words, and hiding it there would give it away.
_SHORTEST_SECRET = 4


def explain(diagnostics: Iterable[Diagnostic], fields: Fields, secrets: Iterable[Any]) -> str:
    hidden = sorted({text for secret in secrets for text in _texts(secret)}, key=len, reverse=True)
    return "; ".join(dict.fromkeys(_reword(diagnostic, fields, hidden) for diagnostic in diagnostics))


def named_fields(diagnostic: Diagnostic, fields: Fields) -> set[str]:
    """The top-level fields that a diagnostic is about: the one on its path, or else those in its text."""
    words = diagnostic.path[:1] or _STEP.findall(str(diagnostic))
    return {name for name, field in fields.items() if field.terraform in words}


def _reword(diagnostic: Diagnostic, fields: Fields, hidden: list[str]) -> str:
    text = str(diagnostic)
    for secret in hidden:
        text = text.replace(secret, REDACTED)
    text = _TRANSPORT.sub(r"\1 \2: ", _REQUEST_IDS.sub("", " ".join(text.split())))
    attributes = {field.terraform for field in fields.values()}

    def rename(match: re.Match[str]) -> str:
        steps = tuple(int(step) if step.isdigit() else step for step in _STEP.findall(match[0]))
        # A lone word such as "name" is spelt the same in both, and may be plain English.
        if steps[0] not in attributes or match[0].isalnum():
            return match[0]
        return manifest_path(steps, fields).removeprefix("spec.forProvider.")

    text = _ATTRIBUTE_PATH.sub(rename, text)
    return f"{manifest_path(diagnostic.path, fields)}: {text}" if diagnostic.path else text


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str) and len(value) >= _SHORTEST_SECRET:
        yield value
        # Go quotes a value in its messages, which escapes some of its characters.
        yield value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
