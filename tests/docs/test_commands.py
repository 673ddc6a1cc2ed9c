"""A command that a page does not run must still be one that its program accepts."""

import ast
import asyncio
import json
import re
import subprocess
import tomllib

import botocore.session
import pytest
import typer
from botocore import xform_name

from sailplane.cli.main import app
from sailplane.programs import downloads, pins
from tests.docs.commands import inline_commands, scripts_of, simple_commands
from tests.docs.pages import PAGES, ROOT, blocks_of
from tests.docs.transcripts import steps_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
SAILPLANE = typer.main.get_command(app)
TARGETS = set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text()))
KUBERNETES_CLIENTS = {"kubectl": pins.KUBECTL, "helm": pins.helm(pins.this_platform())}
FLAGS_OF_ANY_AWS_COMMAND = {"--endpoint-url", "--output", "--profile", "--query", "--region"}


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


def aws_refuses(words):
    """The AWS CLI takes its commands and their flags from botocore's models, so it need not be installed."""
    session, (service, command) = botocore.session.get_session(), words[1:3]
    if service not in session.get_available_services():
        return True
    model = session.get_service_model(service)
    if not (operation := {xform_name(name, "-"): name for name in model.operation_names}.get(command)):
        return True
    shape = model.operation_model(operation).input_shape
    flags = {
        f"--{xform_name(name, '-')}": name in shape.required_members for name in getattr(shape, "members", ())
    }
    given = {word.partition("=")[0] for word in words if word.startswith("--")} - FLAGS_OF_ANY_AWS_COMMAND
    return not {flag for flag, is_required in flags.items() if is_required} <= given <= set(flags)


def client_refuses(words):
    """With `--help`, kubectl and helm check the command and its flags, and contact no cluster."""
    program = asyncio.run(downloads.fetch(KUBERNETES_CLIENTS[words[0]]))
    return subprocess.run([program, *words[1:], "--help"], capture_output=True).returncode != 0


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


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("aws logs create-log-group --log-group-name a --region us-east-1", False),
        ("aws logs create-log-group", True),
        ("aws logs create-log-group --log-group-name a --nope", True),
        ("aws logs nope", True),
        ("aws nope list", True),
    ],
)
def test_the_check_of_aws_commands_can_fail(command, is_refused):
    assert aws_refuses(command.split()) == is_refused


@each_page
def test_aws_commands_exist(page):
    assert not [" ".join(each) for each in commands_of(page, "aws") if aws_refuses(each)]


@each_page
def test_an_example_for_the_emulator_cannot_reach_the_reader_s_own_account(page):
    steps = [step for each in blocks_of(page) if each.language == "console" for step in steps_of(each.text)]
    guarded = 'aws --endpoint-url "${AWS_ENDPOINT_URL:?}" '
    assert not [
        each.command for each in steps if each.command.startswith("aws ") and guarded not in each.command
    ]


@pytest.mark.docs
@pytest.mark.parametrize(
    "command", ["kubectl nope", "kubectl get pods --nope", "helm nope", "helm upgrade a b --context c"]
)
def test_the_check_of_kubectl_and_helm_commands_can_fail(command):
    assert client_refuses(command.split())


@pytest.mark.docs
@each_page
def test_kubectl_and_helm_commands_exist(page):
    commands = [each for program in KUBERNETES_CLIENTS for each in commands_of(page, program)]
    assert not [" ".join(each) for each in commands if client_refuses(each)]


@each_page
def test_a_block_of_code_or_data_can_be_parsed(page):
    parsers = {"python": ast.parse, "json": json.loads, "toml": tomllib.loads}
    for block in blocks_of(page):
        if block.language in parsers:
            parsers[block.language](block.text)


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
