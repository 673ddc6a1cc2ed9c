"""The mistakes that take a control plane, made as a user makes them."""

import time
from pathlib import Path

import pytest

from sailplane.formats.yaml import read_documents
from tests.mistakes.manifests import package, together
from tests.mistakes.table import MISTAKES, check, sailplane, says
from tests.support.plane import Plane, stop
from tests.support.waiting import pause

pytestmark = [pytest.mark.integration, pytest.mark.service]

PLATFORM = Path(__file__).parents[2] / "examples/network/platform"
PACKAGES = together(
    package("Provider", "xpkg.upbound.io/upbound/provider-aws-s3:v2"),
    package("Function", "xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.11.0"),
)
LOOKS = ("why", "describe", "trace")


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    own = Plane(tmp_path_factory.mktemp("mistakes") / "plane")
    try:
        own.up()
        own.sailplane("apply", "-f", PLATFORM, "-f", "-", "--wait", stdin=PACKAGES)
        yield own
    finally:
        stop(own.folder)


def eventually(ask, pattern):
    deadline = time.monotonic() + 60
    while not says(text := ask(), pattern) and time.monotonic() < deadline:
        pause(0.3)
    return text


@pytest.mark.parametrize(
    "mistake",
    [each for each in MISTAKES if any(map(each.pattern_for, ("plan", "apply", *LOOKS)))],
    ids=lambda each: each.name,
)
def test_a_mistake_is_named_with_its_cure(mistake, platform, tmp_path):
    path = mistake.save(tmp_path)

    def run(*arguments):
        return sailplane(*arguments, "--dir", str(platform.dir))

    for command in ("plan", "apply"):
        if pattern := mistake.pattern_for(command):
            check(run(command, "-f", path), pattern)
    if not any(map(mistake.pattern_for, LOOKS)):
        return
    objects = [each.value for each in read_documents(Path(path).read_bytes(), path)]
    names = [f"{obj['kind']}.{obj['apiVersion'].split('/')[0]}/{obj['metadata']['name']}" for obj in objects]
    run("apply", "-f", path)
    if mistake.then:
        check(eventually(lambda: run("why", names[0]), " is Ready."), " is Ready.")
        platform.kubectl(*mistake.then.split())
    looks = {
        "why": lambda: run("why", names[-1]),
        "describe": lambda: platform.kubectl("describe", names[-1]).stdout,
        "trace": lambda: run("trace", names[-1], "-o", "wide"),
    }
    for command, ask in looks.items():
        if pattern := mistake.pattern_for(command):
            check(eventually(ask, pattern), pattern)


def test_a_wrong_name_or_namespace_on_the_command_line(platform):
    flags = ("--dir", str(platform.dir))
    check(sailplane("why", "function/function-go-templatng", *flags), "Did you mean function-go-templating?")
    check(sailplane("trace", "secret/aws-secret", *flags), "Pass -n crossplane-system")
