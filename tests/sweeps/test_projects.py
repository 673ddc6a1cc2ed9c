"""Public projects, unchanged, render their examples and pass their own composition tests.

SAILPLANE_PROJECTS names a folder with their checkouts, each as `OWNER+NAME`. It must also hold the Configurations that
platform-ref-gcp depends on, at the versions in its upbound.yaml. Those are built, and pushed to a registry on loopback.
Their KCL functions get images only if SAILPLANE_PEER_BIN has function-kcl, which then stands in for the base image.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sailplane.formats.images import parse_image
from sailplane.formats.yaml import dump, read_documents
from sailplane.oci.client import PLATFORM
from sailplane.workflows.project.building.runtimes import BASE_IMAGES
from sailplane.workflows.project.file import load_project
from sailplane.workflows.project.objects import api_objects, manifests_in
from tests.support.peers import base_image
from tests.support.registry import open_registry
from tests.support.shared import peer_program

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


def kcl_base(scratch):
    """An image of function-kcl. None if that peer is not built."""
    program = Path(os.environ.get("SAILPLANE_PEER_BIN", "/nonexistent"), "function-kcl")
    return base_image(program, scratch) if program.exists() else None


@pytest.fixture(scope="module", params=PROJECTS)
def project(request, tmp_path_factory):
    project, scratch = load_project(checkout(request.param)), tmp_path_factory.mktemp("project")
    configurations = configurations_of(project)
    with open_registry() as registry, pytest.MonkeyPatch.context() as patch:
        hosts = ("xpkg.upbound.io", "xpkg.crossplane.io")
        patch.setenv("SAILPLANE_MIRRORS", ",".join(f"{host}={registry.host}" for host in hosts))
        patch.setenv("SAILPLANE_CACHE_DIR", str(scratch / "cache"))
        if base := kcl_base(scratch) if configurations else None:
            name = parse_image(BASE_IMAGES["kcl"])
            asyncio.run(registry.push_image(f"{name.repository}:{name.tag}", base))
        for image, folder in configurations.items():
            dependency = load_project(folder)
            is_run = base and examples_of(project, dependency)
            # A build refuses a Composition whose function is missing, so the two are left out together.
            unused = shutil.ignore_patterns("tests", ".*", *(() if is_run else ("functions", "composition*")))
            copy = shutil.copytree(folder, scratch / folder.name, symlinks=True, ignore=unused)
            spec = dependency.manifest.obj["spec"] | {"architectures": [PLATFORM.architecture]}
            (copy / dependency.file.name).write_text(dump(dependency.manifest.obj | {"spec": spec}))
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


def examples_of(project, owner):
    """The project's examples whose kinds `owner` defines."""
    kinds = kinds_of(owner)
    return [
        each for each in manifests_in(project, "examples", print) if (each.gvk.group, each.gvk.kind) in kinds
    ]


def rendered(project, example, *flags):
    output = sailplane(project.root, "render", "-", *flags, given=json.dumps(example.obj))
    return [each.value for each in read_documents(output.encode(), "output")]


def test_its_examples_render(project):
    examples = examples_of(project, project)
    assert examples
    for example in examples:
        assert len(rendered(project, example)) > 1, example.where()


def test_the_examples_of_its_dependencies_kinds_render_as_from_their_source(project):
    """The XRD, the Composition and the function's image all come from the registry."""
    owners = map(load_project, configurations_of(project).values())
    if not (examples := [(owner, each) for owner in owners for each in examples_of(project, owner)]):
        pytest.skip("it has no such example")
    from_source = [rendered(project, each, "--project-file", owner.file) for owner, each in examples]
    assert all(len(each) > 1 for each in from_source)
    peer_program("function-kcl")
    assert [rendered(project, each) for _, each in examples] == from_source


def test_its_own_tests_pass(project):
    report = json.loads(sailplane(project.root, "test", "--output=json"))
    assert report["cases"]
    assert all("E2ETest" in each["reason"] for each in report["notRun"])
