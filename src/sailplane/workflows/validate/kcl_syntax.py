"""Parses KCL files in a sandbox worker, since the engine follows imports and can crash."""

import re

from kcl_lib import api

_MISSING = re.compile(r"pkgpath (\w+)\S* not found in the program")


def work(texts: dict[str, str]) -> tuple[dict[str, tuple[int, str]], list[tuple[str, int, str]]]:
    """The line and the message of each file's first syntax error, and each import that is not of KCL's own modules."""
    found, imports = {}, []
    for name, text in texts.items():
        # Given no text, the engine would look for the file.
        errors = api.API().parse_file(api.ParseFileArgs(path="main.k", source=text or "\n")).errors
        missing = ((each, _MISSING.match(each.msg)) for error in errors for each in error.messages)
        imports += [(name, each.pos.line, module[1]) for each, module in missing if module]
        messages = [each for error in errors if "InvalidSyntax" in error.code for each in error.messages]
        if first := min(messages, key=lambda each: each.pos.line, default=None):
            found[name] = max(first.pos.line, 1), first.msg
    return found, imports
