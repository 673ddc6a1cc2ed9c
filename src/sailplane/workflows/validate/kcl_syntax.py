"""Parses KCL files in a sandbox worker, since the engine follows imports and can crash."""

from kcl_lib import api


def work(texts: dict[str, str]) -> dict[str, tuple[int, str]]:
    """The line and the message of each file's first syntax error."""
    found = {}
    for name, text in texts.items():
        errors = api.API().parse_file(api.ParseFileArgs(path="main.k", source=text)).errors
        messages = [each for error in errors if "InvalidSyntax" in error.code for each in error.messages]
        if first := min(messages, key=lambda each: each.pos.line, default=None):
            found[name] = max(first.pos.line, 1), first.msg
    return found
