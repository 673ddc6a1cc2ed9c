"""Scripts depend on the command line. Lines may be added to command-line.txt, and never removed."""

import subprocess
import sys
from pathlib import Path

import pytest
import typer

from sailplane.cli.main import app
from tests.docs.flags import commands

PINNED = Path(__file__).with_name("command-line.txt")


def surface(command, path="sailplane"):
    yield path
    for parameter in command.params:
        for name in (*parameter.opts, *parameter.secondary_opts):
            yield f"{path} {name}" + (" (required)" if parameter.required else "")
    for name, inner in getattr(command, "commands", {}).items():
        yield from surface(inner, f"{path} {name}")


def test_the_command_line_is_the_pinned_one():
    assert sorted(surface(typer.main.get_command(app))) == PINNED.read_text().splitlines()


@pytest.mark.integration
def test_help_imports_nothing_heavy():
    script = "import sys, sailplane.cli.main; print({'aiohttp', 'botocore', 'yaml', 'cryptography'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_flag_that_the_help_shows_says_what_it_does():
    def is_sentence(text):
        said = (text or "").partition("Default:")[0].strip()
        return said[:1].isupper() and said.endswith(".")

    unexplained = [
        f"{name} {each.opts[0]}"
        for name, command in commands()
        for each in command.params
        if each.param_type_name == "option" and not (each.hidden or is_sentence(each.help))
    ]
    assert unexplained == []
