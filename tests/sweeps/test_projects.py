"""Public projects, unchanged, render their examples and pass their own composition tests.

SAILPLANE_PROJECTS names a folder with their checkouts, each as `OWNER+NAME`. It must also hold the Configurations that
platform-ref-gcp depends on, at the versions in its upbound.yaml. Those are built, and pushed to a registry on loopback.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sailplane.formats.images import parse_image
from sailplane.formats.yaml import read_documents
from sailplane.workflows.project.file import load_project
from sailplane.workflows.project.objects import api_objects, manifests_in
from tests.support.registry import open_registry

pytestmark = pytest.mark.sweep

PROJECTS = ["upbound+configuration-aws-network", "upbound+platform-ref-gcp", "hops-ops+aws-network"]


def checkout(name):
    folder = os.environ.get("SAILPLANE_PROJECTS")
    if not (folder and Path(folder, name).is_dir()):
        pytest.skip(f"the folder that SAILPLANE_PROJECTS names has no {name}")
    return Path(folder, name).resolve()


def configurations_of(project):
    """The checkout of each Configuration that a project depends on, by its image."""
    packages = (each.spec.xpkg for each in project.dependencies if each.spec.xpkg)
    return {
        parse_image(each.package).at(each.version): checkout(
            parse_image(each.package).repository.replace("/", "+")
        )
        for each in packages
        if each.kind == "Configuration"
    }


def sailplane(folder, *arguments, given=""):
    argv = [sys.executable, "-m", "sailplane", *map(str, arguments)]
    done = subprocess.run(argv, cwd=folder, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=PROJECTS)
def project(request, tmp_path_factory):
    project, scratch = load_project(checkout(request.param)), tmp_path_factory.mktemp("project")
    configurations = configurations_of(project)
    with open_registry() as registry, pytest.MonkeyPatch.context() as patch:
        hosts = ("xpkg.upbound.io", "xpkg.crossplane.io")
        patch.setenv("SAILPLANE_MIRRORS", ",".join(f"{host}={registry.host}" for host in hosts))
        patch.setenv("SAILPLANE_CACHE_DIR", str(scratch / "cache"))
        for image, folder in configurations.items():
            # Only their APIs are used, and the functions' images would need base images from the network.
            copy = shutil.copytree(
                folder, scratch / folder.name, ignore=shutil.ignore_patterns("functions", "tests", ".*")
            )
            repository = f"--repository={registry.host}/{image.repository}"
            sailplane(copy, "project", "build", repository)
            sailplane(copy, "project", "push", repository, f"--tag={image.tag}")
        before = sorted(project.root.rglob("*"))
        yield project
        assert sorted(project.root.rglob("*")) == before


def kinds_of(project):
    specs = (each.obj["spec"] for each in api_objects(project, print) if "names" in each.obj["spec"])
    return {
        (spec["group"], spec[key]["kind"]) for spec in specs for key in ("names", "claimNames") if key in spec
    }


def test_its_examples_render(project):
    """An example of a dependency's kind is rendered in the checkout of that dependency."""
    owners = [project, *map(load_project, configurations_of(project).values())]
    owner_of = {kind: owner for owner in owners for kind in kinds_of(owner)}
    examples = [
        each
        for each in manifests_in(project, "examples", print)
        if (each.gvk.group, each.gvk.kind) in owner_of
    ]
    assert examples
    for example in examples:
        owner = owner_of[example.gvk.group, example.gvk.kind]
        output = sailplane(
            project.root, "render", "-", "--project-file", owner.file, given=json.dumps(example.obj)
        )
        assert len(read_documents(output.encode(), "output")) > 1, example.where()


def test_its_own_tests_pass(project):
    report = json.loads(sailplane(project.root, "test", "--output=json"))
    assert report["cases"]
    assert all("E2ETest" in each["reason"] for each in report["notRun"])
