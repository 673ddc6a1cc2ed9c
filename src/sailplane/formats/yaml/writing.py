"""Writes YAML that kubectl, and any other YAML 1.1 reader, reads back unchanged."""

import re
from typing import Any

import yaml

from sailplane.formats.yaml.scalars import resolve

_NEVER_WRAP = 2**30
# Readers disagree on whether these end a line, so they are written as escapes.
_ODD_BREAKS = re.compile("[\r\x85\u2028\u2029]")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_string(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if not isinstance(resolve(text), str) or _ODD_BREAKS.search(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_string)


def dump(value: Any, *, sort_keys: bool = False) -> str:
    """One document in block style, without a separator."""
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=sort_keys, allow_unicode=True, width=_NEVER_WRAP)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text
