"""The last section of docs/names.md, from the commands' own help. `python -m tests.docs.flags` writes it."""

import enum
import inspect
import re
from pathlib import Path

import typer

from sailplane.cli.main import app
from tests.docs.pages import ROOT

PAGE = ROOT / "docs/names.md"
HEADING = "## Commands and flags\n"
_OPENING = """
`sailplane COMMAND --help` prints the same. The help leaves out a few flags and commands that are there only for
scripts written for Crossplane. These flags mean the same for every command that has them:
"""
_SHARED = ("--dir", "--kubeconfig", "--context")


def commands(command=None, path="sailplane"):
    """Yields each command that the help shows, with its whole name."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from commands(inner, f"{path} {name}")


def _options(command):
    return [each for each in command.params if each.param_type_name == "option" and not each.hidden]


def _text(help_):
    return re.sub(r"([|*<])(?=(?:[^`]*`[^`]*`)*[^`]*$)", r"\\\1", " ".join((help_ or "").split()))


def _row(option):
    names = ", ".join(f"`{name}`" for name in (*sorted(option.opts, key=len), *option.secondary_opts))
    default, text = option.default, _text(option.help)
    if choices := getattr(option.type, "choices", None):
        text += f" One of {', '.join(f'`{each}`' for each in choices)}."
    if isinstance(default, enum.Enum):
        default = default.value
    if option.secondary_opts and default is not None:
        text += f" Default: {'on' if default else 'off'}."
    elif option.show_default and default and isinstance(default, str | int | float | Path):
        text += f" Default: `{default}`."
    return f"| {names} | {text.strip()} |"


def _table(rows):
    return ["", "| Flag | Meaning |", "|---|---|", *rows] if rows else []


def section():
    shared, seen, lines = {}, {}, []
    for name, command in commands():
        lines += ["", f"### {name}", ""]
        if (first := seen.setdefault(inspect.unwrap(command.callback), name)) != name:
            lines.append(f"This is another name for `{first}`.")
            continue
        rows = []
        for option in _options(command):
            flag = max(option.opts, key=len)
            if flag not in _SHARED or shared.setdefault(flag, _row(option)) != _row(option):
                rows.append(_row(option))
        lines += [_text(command.help.partition("\n\n")[0]), *_table(rows)]
    return HEADING + _OPENING + "\n".join([*_table(shared.values()), *lines, ""])


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + section())
