"""`project build` and `project push`. Stand-ins for the base images come from a server in a thread."""

import gzip
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from sailplane.errors import SailplaneError
from sailplane.oci import building
from sailplane.oci.building import LocalImage
from sailplane.oci.client import PLATFORM, Registries
from sailplane.oci.transport import RegistryError
from sailplane.workflows.project.building.documents import index_of, normalized
from sailplane.workflows.project.building.package_file import BuiltProject
from sailplane.workflows.project.languages import wheels
from tests.support.dependencies import dependency_server, package
from tests.support.generated import (
    add_function,
    documents,
    invoke,
    sailplane,
    set_spec,
    start,
    take_bases_from,
    write,
)
from tests.support.registry import crane, meta

FILE = Path("_output/garden.xpkg")
OTHER = "arm64" if PLATFORM.architecture == "amd64" else "amd64"


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")
    start()
    with dependency_server() as server:
        server.push(
            "base:v1",
            meta("Function"),
            config={"Entrypoint": ["/function"], "Env": ["KCL_PKG_PATH=/a", "A=<b>"]},
        )
        take_bases_from(dict.fromkeys(("go-templating", "kcl", "python"), f"{server.host}/base:v1"))
        set_spec(architectures=[PLATFORM.architecture])
        yield server


@pytest.fixture
def build(tmp_path_factory, monkeypatch):
    async def installed(*_, **__):
        for name in (
            "crossplane/__init__.py",
            "a-1.dist-info/METADATA",
            "a-1.dist-info/RECORD",
            "bin/a",
            ".lock",
        ):
            write(f"../wheels/{name}", "")
        return Path("../wheels")

    monkeypatch.setattr(wheels, "for_image", installed)

    def build(*flags):
        assert sailplane("project", "build", *flags) == f"{FILE}\n"
        return BuiltProject.read(FILE, tmp_path_factory.mktemp("layers"))

    return build


def members(layer):
    with tarfile.open(layer.path) as tar:
        return {each.name: (each, tar.extractfile(each).read() if each.isfile() else None) for each in tar}


def objects_in(layer):
    ((_, text),) = members(layer).values()
    return documents(text.decode())


def prebuilt(path, architecture, *roles):
    image = LocalImage({"architecture": architecture, "os": "linux", "config": {"Entrypoint": ["/program"]}})
    for role in ("", *roles):
        image = image.with_layer(
            building.layer_with("program", role.encode(), Path(f"../layer-{role}")), role
        )
    building.write_archive(image, Path(path))


def from_tarballs(*architectures):
    set_spec(
        architectures=list(architectures),
        functions=[{"source": "Tarball", "tarball": {"name": "b", "pathPrefix": "b"}}],
    )


def test_the_configuration_depends_on_its_functions_by_digest(build):
    add_function("go-templating")
    shutil.rmtree("schemas")
    needed = [
        package("Provider", "example.org/a", ">=v1"),
        package("Provider", "example.org/b", "v1", apiOnly=True),
    ]
    set_spec(dependencies=needed, license="MIT")
    built = build()
    ((name, images),) = built.functions.items()
    described, *objects = objects_in(built.configuration.layers[0])
    assert Path("schemas/json/index.schema.json").exists()
    assert name == "example.com/my-org/garden_compose"
    assert described["metadata"] == {"name": "garden", "annotations": {"meta.crossplane.io/license": "MIT"}}
    assert [(each["kind"], each["package"], each["version"]) for each in described["spec"]["dependsOn"]] == [
        ("Provider", "example.org/a", ">=v1"),
        ("Function", name, index_of(images).digest),
    ]
    assert [each["kind"] for each in objects] == ["Composition", "CompositeResourceDefinition"]
    _, source, package_layer = images[0].layers
    assert list(members(source)) == ["src", "src/compose.yaml.gotmpl"]
    assert objects_in(package_layer)[0]["spec"] == {"capabilities": ["composition", "operation"]}
    assert images[0].config["config"]["Env"][-1] == "FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE=/src"


@pytest.mark.integration
def test_a_kcl_image_has_its_models_and_no_stray_file(build):
    add_function("kcl")
    main = Path("functions/compose/main.k")
    main.write_text(f"import models.org.example.garden.v1alpha1\n_kind = v1alpha1.Shed\n{main.read_text()}")
    for stray in (".env", ".git/config", ".main.k.swp"):
        write(f"functions/compose/{stray}", "hunter2")
    ((image,),) = build().functions.values()
    found = members(image.layers[1])
    assert {
        "src/kcl.mod",
        "src/main.k",
        "src/model/kcl.mod",
        "src/model/org/example/garden/v1alpha1/shed.k",
    } <= {*found}
    assert not [name for name in found if "/." in name]
    assert {(each.uid, each.gid) for each, _ in found.values()} == {(2000, 2000)}
    assert image.config["config"]["Env"] == ["A=<b>", "FUNCTION_KCL_DEFAULT_SOURCE=/src", "KCL_PKG_PATH=/src"]


def test_a_python_image_has_only_the_functions_packages_and_nothing_of_this_machine(build):
    add_function("python")
    for stray in (".venv/lib/b.py", "login.txt", "example/secret.yaml", "tests/test_fn.py"):
        write(f"functions/compose/{stray}", "")
    write("functions/compose/function/rules.txt", "")
    ((image,),) = build().functions.values()
    libraries, source = (
        {name for name, (each, _) in members(layer).items() if each.isfile()} for layer in image.layers[1:3]
    )
    assert libraries == {"app/libraries/crossplane/__init__.py", "app/libraries/a-1.dist-info/METADATA"}
    own = ["__main__.py", *(f"function/{each}" for each in ("__init__.py", "fn.py", "main.py", "rules.txt"))]
    assert source == {f"app/source/{each}" for each in own}
    assert image.config["config"]["Entrypoint"] == ["/usr/bin/python3", "/app/source", "package"]


@pytest.mark.parametrize(
    ("language", "files", "said"),
    [
        ("go-templating", {"a.gotmpl": "\n{{ if }}"}, "functions/compose/a.gotmpl:2: a value is missing"),
        ("python", {"function/fn.py": ""}, "function/fn.py:1: it must define FunctionRunner"),
        (
            "python",
            {"function/fn.py": "from .a import FunctionRunner", "function/a.py": "import os\nimport yaml"},
            "function/a.py:2: no requirement has the module yaml. Add its package to functions/compose/pyproject",
        ),
        ("python", {"function/creds.json": "{}"}, "would publish creds.json"),
        ("python", {"function/prod.env": "A=b"}, "would publish prod.env"),
        (
            "python",
            {"function/a.json": f'"-----BEGIN PRIVATE KEY-----\\n{"a" * 64}"'},
            "would publish a.json",
        ),
        *(
            pytest.param("kcl", files, said, marks=pytest.mark.integration)
            for files, said in (
                ({"main.k": "\na = = 1"}, "functions/compose/main.k:2: expected"),
                ({"main.k": ""}, "main.k:1: the program returns nothing"),
                (
                    {"a.k": "import yaml\nimport b\nimport c", "b/b.k": ""},
                    r"^[^\n]*a.k:3: there is no module c",
                ),
                ({"terraform.tfstate": "{}"}, "would publish terraform.tfstate"),
            )
        ),
    ],
)
def test_a_function_that_could_not_run_or_holds_credentials_is_not_built(build, language, files, said):
    add_function(language)
    for name, text in files.items():
        write(f"functions/compose/{name}", text)
    with pytest.raises(SailplaneError, match=said):
        build()


def test_credentials_are_refused_before_a_base_image_is_pulled(build, server):
    take_bases_from({"python": f"{server.host}/missing:v1"})
    add_function("python")
    write("functions/compose/function/creds.json", "{}")
    with pytest.raises(SailplaneError, match=r"would publish creds\.json"):
        build()


def test_a_step_must_call_a_function_that_the_package_brings(build):
    add_function("go-templating")
    set_spec(dependencies=[])
    assert "Add it with `sailplane dependency add" in invoke("project", "build").stderr
    shutil.rmtree("functions/compose")
    with pytest.raises(SailplaneError, match=r"composition.yaml:\d+: .*Add its source in functions/compose"):
        build()


def test_a_cached_base_serves_while_its_registry_is_out_of_reach(build, monkeypatch):
    async def failing(*_):
        raise RegistryError("no answer", status)

    add_function("go-templating")
    build()
    monkeypatch.setattr(Registries, "digest", failing)
    status = 0
    assert "warning: the cached copy of" in invoke("project", "build").stderr
    status = 403
    with pytest.raises(SailplaneError, match="cannot pull the base image"):
        build()


@pytest.mark.integration
def test_a_copy_elsewhere_builds_the_same_bytes(build, monkeypatch):
    add_function("go-templating")
    add_function("kcl", "more")
    build()
    first = FILE.read_bytes()
    monkeypatch.chdir(shutil.copytree(".", "../copy", symlinks=True, copy_function=shutil.copy))
    os.chmod("functions/more/main.k", 0o700)  # noqa: PTH101
    build("--max-concurrency=1", "--cache-dir=../other-cache")
    assert FILE.read_bytes() == first


def test_another_repository_renames_the_functions_in_pipelines(build):
    add_function("go-templating")
    steps = [{"step": "a", "functionRef": {"name": "my-org-gardencompose"}}]
    spec = {"schedule": "@daily", "operationTemplate": {"spec": {"pipeline": steps}}}
    cron = {"apiVersion": "ops.crossplane.io/v1alpha1", "kind": "CronOperation", "metadata": {"name": "a"}}
    write("operations/a.yaml", cron | {"spec": spec})
    built = build("--repository=localhost:5000/us/plots")
    _, composition, _, operation = objects_in(built.configuration.layers[0])
    assert list(built.functions) == ["localhost:5000/us/plots_compose"]
    called = [*composition["spec"]["pipeline"], *operation["spec"]["operationTemplate"]["spec"]["pipeline"]]
    assert [each["functionRef"]["name"] for each in called] == [
        "us-plotscompose",
        "crossplane-contrib-function-auto-ready",
        "us-plotscompose",
    ]
    with pytest.raises(
        SailplaneError, match="was built for localhost:5000/us/plots, not for localhost:5000/b"
    ):
        sailplane("project", "push", "--repository=localhost:5000/b")


def test_secrets_and_what_a_configuration_may_not_hold_are_left_out(build):
    write(
        "examples/login.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: hunter2}"
    )
    write(
        "apis/a.yaml",
        "apiVersion: apiextensions.crossplane.io/v1beta1\nkind: EnvironmentConfig\nmetadata: {name: a}",
    )
    said = invoke("project", "build").stderr
    assert (
        "login.yaml:1: Secret a: a Secret is left out" in said
        and "may not hold the EnvironmentConfig" in said
    )
    contents, examples = map(objects_in, build().configuration.layers)
    assert (len(contents), [each["kind"] for each in examples]) == (3, ["Shed"])


@pytest.mark.parametrize("link", ["functions/compose/b.gotmpl", "apis/b.yaml", "examples/b.yaml", "_output"])
def test_a_link_out_of_the_project_is_refused(link):
    add_function("go-templating")
    Path(link).symlink_to(write("../outside.yaml", "a: b").absolute())
    with pytest.raises(SailplaneError, match="leads out of the project"):
        sailplane("project", "build")


def test_tarballs_become_a_package_for_each_architecture(build):
    from_tarballs("amd64", "arm64")
    prebuilt("b-amd64.tar", "amd64", "base", "upbound")
    with pytest.raises(SailplaneError, match=r"project.yaml:\d+: .*neither b-arm64.tar nor b-arm64.tar.gz"):
        build()
    prebuilt("b-arm64.tar", "amd64")
    with pytest.raises(SailplaneError, match=r"b-arm64\.tar: it is built for amd64"):
        build()
    assert not FILE.exists()
    prebuilt("b-arm64.tar", "arm64")
    Path("b-arm64.tar.gz").write_bytes(gzip.compress(Path("b-arm64.tar").read_bytes()))
    Path("b-arm64.tar").unlink()
    (images,) = build().functions.values()
    assert [each.config["architecture"] for each in images] == ["amd64", "arm64"]
    for image in images:
        assert [each.annotations for each in image.descriptors()] == [None, {"io.crossplane.xpkg": "base"}]


@pytest.mark.parametrize(
    ("spec", "flags", "said"),
    [
        ({"architectures": [OTHER]}, (), f"cannot pull the base image .*spec.architectures has {OTHER}"),
        ({"architectures": ["linux/amd64"]}, (), r"project.yaml:\d+: .*is not an architecture"),
        ({"repository": "garden"}, (), r"project.yaml:\d+: .*must be a registry's host"),
        ({}, ("--repository=localhost/a:v1",), "--repository must be"),
        ({}, (f"--repository=localhost/{'a' * 62}",), "would both be installed as"),
        ({}, ("-o", "crossplane-project.yaml"), "cannot write"),
    ],
)
def test_a_build_that_cannot_work_is_refused(spec, flags, said):
    add_function("go-templating")
    add_function("go-templating", "more")
    set_spec(**spec)
    with pytest.raises(SailplaneError, match=said):
        sailplane("project", "build", *flags)


def test_a_push_that_could_not_be_installed_is_refused_before_it_begins(build):
    add_function("go-templating")
    set_spec(repository="localhost:1/garden")
    with pytest.raises(SailplaneError, match="Run `sailplane project build` first"):
        sailplane("project", "push")
    built = build()
    ((name, (image,)),) = built.functions.items()
    changed = normalized(LocalImage(image.config | {"variant": "v3"}, image.layers))
    for functions, said in (
        ({name: [changed]}, "by another digest"),
        ({"localhost:1/b": [image]}, "is no function"),
    ):
        BuiltProject(built.repository, built.configuration, functions).write(FILE)
        with pytest.raises(SailplaneError, match=said):
            sailplane("project", "push")
    building.write_archive(image, FILE)
    with pytest.raises(SailplaneError, match="Push it with `xpkg push`"):
        sailplane("project", "push")
    with pytest.raises(SailplaneError, match="is not a tag"):
        sailplane("project", "push", "-t", "v1+a")


def test_crane_accepts_what_is_pushed(build, registry, unique):
    set_spec(repository=(repository := f"{registry.host}/{unique}"))
    from_tarballs("amd64", "arm64")
    for each in ("amd64", "arm64"):
        prebuilt(f"b-{each}.tar", each)
    needed = objects_in(build().configuration.layers[0])[0]["spec"]["dependsOn"][-1]
    pushed = sailplane("project", "push", "-t", "v1.0.0").strip()
    assert pushed.startswith(f"{repository}:v1.0.0@sha256:")
    for image in (pushed, f"{needed['package']}@{needed['version']}"):
        subprocess.run([crane(), "validate", f"--remote={image}"], check=True, capture_output=True)
    index = json.loads(subprocess.check_output([crane(), "manifest", f"{repository}_b:v1.0.0"]))
    assert {each["platform"]["architecture"] for each in index["manifests"]} == {"amd64", "arm64"}
