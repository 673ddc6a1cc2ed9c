"""examples/three-clouds: one API, and a Composition for each cloud."""

import base64
import json
import subprocess
import sys

import pytest

from sailplane.testing.bench import RunSettings
from sailplane.testing.finding import Found, find_tests
from sailplane.testing.running import run_tests
from sailplane.workflows.validate.run import ValidateSettings, validate
from tests.support import objects as k
from tests.support.plane import Plane
from tests.support.providers import EXAMPLES

EXAMPLE, CASES = EXAMPLES / "three-clouds", EXAMPLES / "three-clouds-tests"
CLOUDS = ("aws", "gcp", "azure")
OUTPUTS = {"region", "storageUrl", "queueUrl", "publishUrl"}


async def findings(*files):
    checked = list(map(str, files))
    return (await validate([str(EXAMPLE)], checked, ValidateSettings())).findings


def inbox(cloud, **spec):
    (obj,) = k.documents(EXAMPLE / cloud / "inbox.yaml")
    return obj | {"spec": obj["spec"] | spec}


@pytest.mark.parametrize("cloud", CLOUDS)
async def test_each_cloud_reports_the_same_fields(cloud):
    settings = RunSettings(print)
    cases = [
        each for each in find_tests([str(CASES / f"{cloud}.yaml")], settings).cases if not each.spec.live
    ]
    assert [each.failures async for each in run_tests(Found(cases), settings)] == [[]]


@pytest.fixture
def composed(sailplane_render, tmp_path):
    """A file with what every Composition makes of the settings that the example's own Inboxes do not have."""
    setup = [EXAMPLE / "api", *(EXAMPLE / cloud / "composition.yaml" for cloud in CLOUDS)]
    results = [sailplane_render(inbox(cloud, location="us", versioning=False), *setup) for cloud in CLOUDS]
    assert [len(each.resources) for each in results] == [4, 3, 4]
    resources = [obj for each in results for obj in each.resources.values()]
    (file := tmp_path / "composed.yaml").write_text("\n---\n".join(map(json.dumps, resources)))
    return file


async def test_the_files_and_what_they_compose_are_valid(composed):
    assert await findings(EXAMPLE, composed) == []


@pytest.mark.parametrize("name", ["my.files", "1st", "google-files", "a" * 41])
async def test_a_name_that_a_cloud_would_refuse_is_refused(name, tmp_path):
    (file := tmp_path / "inbox.yaml").write_text(json.dumps(inbox("gcp") | {"metadata": {"name": name}}))
    (finding,) = await findings(file)
    assert "the name must start with a letter" in str(finding)


@pytest.mark.sweep
def test_the_three_inboxes_become_ready_change_and_go(tmp_path):
    plane = Plane(tmp_path / "plane")
    try:
        plane.sailplane("up", "--detach", "--emulate", ",".join(CLOUDS), "-f", EXAMPLE)
        for each in json.loads(plane.kubectl("get", "inboxes", "-o", "json").stdout)["items"]:
            secret = plane.kubectl("get", "secret", f"{each['metadata']['name']}-inbox", "-o", "json").stdout
            keys = {
                key: base64.b64decode(value).decode() for key, value in json.loads(secret)["data"].items()
            }
            assert keys == {field: each["status"][field] for field in OUTPUTS}
        edited = "\n---\n".join(json.dumps(inbox(cloud, versioning=False)) for cloud in CLOUDS)
        plane.apply(edited, "--wait")
        for kind, field, value in (
            ("bucketversionings.s3.aws", "versioningConfiguration.status", "Suspended"),
            ("buckets.storage.gcp", "versioning.enabled", "false"),
            ("accounts.storage.azure", "blobProperties.versioningEnabled", "false"),
        ):
            wanted = f"--for=jsonpath={{.status.atProvider.{field}}}={value}"
            plane.kubectl("wait", "--all", f"{kind}.m.upbound.io", wanted, "--timeout=3m")
        plane.sailplane("delete", "-f", "-", "--wait", stdin=edited)
        assert plane.kubectl("get", "managed", "-A", "-o", "name").stdout == ""
    finally:
        plane.down()


@pytest.mark.sweep
@pytest.mark.parametrize("cloud", CLOUDS)
def test_the_cases_of_one_cloud_pass_with_that_cloud_alone(cloud):
    argv = [sys.executable, "-m", "sailplane", "test", CASES / f"{cloud}.yaml"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.endswith("2 passed, 0 failed\n"), done.stdout + done.stderr
