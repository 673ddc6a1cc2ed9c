"""A command that a page does not run must still be one that its program accepts."""

import re
import subprocess

import pytest
import typer

from sailplane.cli.main import app
from tests.docs.commands import inline_commands, scripts_of, simple_commands
from tests.docs.pages import PAGES, ROOT, blocks_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
SAILPLANE = typer.main.get_command(app)
TARGETS = set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text()))


def flags_of(command):
    return {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help", "-h"}


def sailplane_refuses(words):
    command, rest = SAILPLANE, words[1:]
    while hasattr(command, "commands") and rest and re.match("[a-z]", rest[0]):
        if not (command := command.commands.get(rest.pop(0))):
            return True
    flags = flags_of(command)
    if command.context_settings.get("ignore_unknown_options"):
        flags |= flags_of(SAILPLANE.commands["core"].commands["start"])
    is_placeholder = hasattr(command, "commands") and rest and rest[0].isupper()
    given = {word.partition("=")[0] for word in rest if re.match("--?[a-zA-Z]", word)}
    return not is_placeholder and bool(given - flags)


def make_refuses(words):
    return any(re.fullmatch("[a-z][a-z-]*", word) and word not in TARGETS for word in words[1:])


def commands_of(page, program):
    scripts = [words for block in scripts_of(page) for words in simple_commands(block.text)]
    inline = [
        next(simple_commands(each.replace("[", "").replace("]", "")))
        for each in inline_commands(page, program)
    ]
    return [words for words in (*scripts, *inline) if words[0] == program]


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("sailplane plan -f x --fail-on=delete", False),
        ("sailplane up --poll-interval 2s", False),
        ("sailplane plan --nope", True),
        ("sailplane rollout nope", True),
    ],
)
def test_the_check_can_fail(command, is_refused):
    assert sailplane_refuses(command.split()) == is_refused


@each_page
def test_our_commands_exist(page):
    refused = [each for each in commands_of(page, "sailplane") if sailplane_refuses(each)]
    refused += [each for each in commands_of(page, "make") if make_refuses(each)]
    assert not [" ".join(each) for each in refused]


@each_page
def test_a_block_that_shows_a_command_s_output_is_run(page):
    unrun = [each for each in blocks_of(page) if each.language not in ("console", "setup")]
    assert not [each.where for each in unrun if not each.language or each.text.startswith("$ ")]


@pytest.mark.docs
@each_page
def test_the_shell_can_read_each_script(page):
    for block in scripts_of(page):
        done = subprocess.run(["bash", "-n"], input=block.text, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), block.where
