"""A plugin's errors, reworded for someone who wrote a manifest."""

import re
from collections.abc import Iterable

from sailplane.formats.redaction import Redactor
from sailplane.formats.text import shortened
from sailplane.terraform.catalog.fields import Fields, manifest_path
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.plugin.values import Diagnostic

# Request IDs differ on each retry, and would turn one lasting failure into an endless series of status writes.
_REQUEST_IDS = re.compile(r",? ?\brequest ?id: [^,\s]*", re.IGNORECASE)
_ATTRIBUTE_PATH = re.compile(
    r"(?<![\w/:.-])[a-z][a-z0-9_]*(?:(?:\.\d+|\[\d+\])?\.[a-z][a-z0-9_]*)*(?![\w/-])"
)
_LONGEST = 850
_STEP = re.compile(r"\w+")


def explain(
    diagnostics: Iterable[Diagnostic], fields: Fields, redactor: Redactor, errors: ErrorPatterns
) -> str:
    texts = dict.fromkeys(_reword(diagnostic, fields, redactor, errors) for diagnostic in diagnostics)
    return "; ".join(texts)


def bounded(message: str) -> str:
    """Call this last: a cure is chosen by words that may stand in the middle of a long error."""
    return shortened(message, _LONGEST)


def named_fields(diagnostic: Diagnostic, fields: Fields) -> set[str]:
    """The top-level fields that a diagnostic is about: the one on its path, or else those in its text."""
    words = diagnostic.path[:1] or _STEP.findall(str(diagnostic))
    return {name for name, field in fields.items() if field.terraform in words}


def _reword(diagnostic: Diagnostic, fields: Fields, redactor: Redactor, errors: ErrorPatterns) -> str:
    text = redactor(str(diagnostic))
    text = _REQUEST_IDS.sub("", " ".join(text.split()))
    for pattern, replacement in errors.rewrites:
        text = re.sub(pattern, replacement, text)
    attributes = {field.terraform for field in fields.values()}

    def rename(match: re.Match[str]) -> str:
        steps = tuple(int(step) if step.isdigit() else step for step in _STEP.findall(match[0]))
        # A lone word such as "name" is left alone: its field is spelt the same, and it may be plain English.
        if steps[0] not in attributes or match[0].isalnum():
            return match[0]
        return manifest_path(steps, fields).removeprefix("spec.forProvider.")

    text = _ATTRIBUTE_PATH.sub(rename, text)
    return f"{manifest_path(diagnostic.path, fields)}: {text}" if diagnostic.path else text
