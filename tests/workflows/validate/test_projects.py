"""`validate` inside a project."""

import shutil

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.workflows.project.opening import open_project
from sailplane.workflows.validate.projects import source_errors
from tests.support import objects as k
from tests.support.dependencies import dependency_server, package, project_in, xrd
from tests.workflows.validate.files import GROUP, composition, findings, report_on, shed, sheds, write

EMBEDDED = "garden-shedscompose"
AUTO_READY = package("Function", "xpkg.crossplane.io/crossplane-contrib/function-auto-ready", ">=v0.1.0")
PATCHES = package("Function", "xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform", "v0.9.0")
PLATFORM = package("Configuration", "example.org/garden/platform", "v1.0.0")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def project(folder, *dependencies, function=EMBEDDED, source=None):
    made = project_in(folder, *dependencies, apis=[sheds(), composition(function=function)])
    write(folder / "functions/compose", source or {"a.yaml.gotmpl": "{{ .observed }}\n"})
    write(folder, {"examples/xr.yaml": shed(tool="rake")})
    return made


def test_without_arguments_the_whole_project_is_checked_and_nothing_is_written(tmp_path, monkeypatch):
    project(tmp_path)
    write(tmp_path, {each: shed() for each in ("schemas/json/a.json", ".up/a.yaml", "_output/a.yaml")})
    before = set(tmp_path.rglob("*"))
    monkeypatch.chdir(tmp_path / "examples")
    done = CliRunner().invoke(app, ["validate"])
    assert done.exit_code == 0 and "../functions/compose is valid" in done.output
    assert "Valid: 5. Without a schema: 0. Errors: 0. Warnings: 0. Passed over: 2." in done.output
    assert set(tmp_path.rglob("*")) == before


def test_without_arguments_or_a_project_it_asks_for_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["validate"])
    assert done.exit_code == 2 and "name the files" in done.output


async def test_one_file_is_checked_against_the_projects_apis(tmp_path):
    project(tmp_path, source={"a.gotmpl": "{{ if }}"})
    write(tmp_path, {"examples/xr.yaml": shed(tol="rake")})
    assert [each.field for each in await findings(tmp_path / "examples/xr.yaml")] == ["spec", "spec.tol"]


async def test_projects_side_by_side_keep_their_own_kinds_and_functions(tmp_path):
    project(tmp_path / "a")
    project_in(tmp_path / "b", apis=[xrd(GROUP, "Shed", "roof"), composition(function=EMBEDDED)])
    write(tmp_path, {"b/examples/xr.yaml": shed(roof="flat")})
    (found,) = await findings(tmp_path)
    assert found.file.endswith("b/apis/all.yaml") and found.message.endswith("b/functions/compose.")


async def test_two_definitions_of_a_kind_among_the_apis_are_an_error(tmp_path):
    project(tmp_path)
    write(tmp_path, {"apis/old/xrd.yaml": xrd(GROUP, "Shed", "roof")})
    (found,) = await findings(tmp_path)
    assert found.is_error and found.message.endswith("differently. Keep one.")


@pytest.mark.parametrize(
    ("dependencies", "name", "severity", "ending"),
    [
        ([AUTO_READY], "crossplane-contrib-function-auto-ready", None, ""),
        (
            [AUTO_READY],
            "function-auto-ready",
            "error",
            "Did you mean crossplane-contrib-function-auto-ready?",
        ),
        (
            [],
            "crossplane-contrib-function-kcl",
            "error",
            "xpkg.crossplane.io/crossplane-contrib/function-kcl`.",
        ),
        ([], "garden-shedscompsoe", "error", f"Did you mean {EMBEDDED}?"),
        ([PLATFORM], "garden-shedsother", "error", "functions/other."),
        ([PLATFORM], "crossplane-contrib-function-kcl", "warning", "--update-cache."),
    ],
)
async def test_a_step_must_call_a_function_that_the_project_has(
    tmp_path, dependencies, name, severity, ending
):
    made = project(tmp_path, *dependencies, function=name)
    found = await findings(tmp_path)
    assert [(each.severity, each.message.endswith(ending)) for each in found] == (
        [(severity, True)] if severity else []
    )
    async with open_project(made, print) as opened:
        assert len(await source_errors(opened)) == (severity == "error")
        assert len(await source_errors(opened, others=[name])) == name.startswith("garden-sheds")


async def test_an_operations_steps_are_checked_too(tmp_path):
    project(tmp_path)
    spec = {"mode": "Pipeline", "pipeline": [{"step": "a", "functionRef": {"name": "garden-shedsrotate"}}]}
    write(tmp_path, {"operations/a.yaml": k.make("ops.crossplane.io/v1alpha1", "Operation", "a", spec=spec)})
    assert [each.field for each in await findings(tmp_path)] == ["spec.pipeline[0].functionRef.name"]


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ({"a.gotmpl": "{{ $a := 1 }}", "b.gotmpl": "{{ $a }}\n{{ $a | nothing }}\n"}, ("b.gotmpl", 2)),
        ({"main.py": "import os\n\ndef compose(req, rsp)\n"}, ("main.py", 3)),
        ({"main.py": "\nfrom .model.io.upbound.aws.s3.bucket import v1beta1\n"}, ("main.py", 2)),
        ({"main.py": "\nimport rakes\ncompose = print\n"}, ("main.py", 2)),
        ({"main.py": ""}, ("main.py", 1)),
        ({"main.rb": "puts 1\n"}, ("main.rb", 1)),
        *(
            pytest.param(
                source,
                place,
                marks=[
                    pytest.mark.integration,
                    pytest.mark.skipif(not shutil.which("go"), reason="Go is absent"),
                ],
            )
            for source, place in (
                ({"go.mod": "module a\n", "main.go": ""}, ("main.go", 1)),
                ({"go.mod": "module a\nreplace b => ../../..\n", "main.go": "package main\n"}, ("go.mod", 2)),
            )
        ),
        pytest.param(
            {"kcl.mod": '[package]\nname = "a"\n', "main.k": "import x.y\na = 1\nb = (1 +\n"},
            ("main.k", 3),
            marks=pytest.mark.integration,
        ),
        pytest.param(
            {"go.mod": "module a\n", "main.go": "package main\n\nfunc main( {\n"},
            ("main.go", 3),
            marks=[
                pytest.mark.integration,
                pytest.mark.skipif(not shutil.which("go"), reason="Go is absent"),
            ],
        ),
    ],
)
async def test_a_mistake_in_a_functions_source_has_its_file_and_line(tmp_path, source, place):
    project(tmp_path, source=source)
    (found,) = await findings(tmp_path / "functions")
    assert found.is_error and (
        found.line,
        (tmp_path / "functions/compose" / place[0]).samefile(found.file),
    ) == (place[1], True)


async def test_a_functions_source_is_not_run(tmp_path):
    project(tmp_path, source={"main.py": f"open({str(tmp_path / 'ran')!r}, 'w')\ncompose = print\n"})
    assert await findings(tmp_path) == [] and not (tmp_path / "ran").exists()


async def test_a_broken_project_file_is_one_finding_and_the_rest_is_checked(tmp_path):
    project(tmp_path)
    file = tmp_path / "crossplane-project.yaml"
    file.write_text(file.read_text().replace("example.org/garden/sheds", "example.org/garden/sheds:v1"))
    report = await report_on(tmp_path)
    (found,) = report.findings
    assert "repository:" in file.read_text().splitlines()[found.line - 1] and "Shed north" in report.valid


async def test_a_link_that_leaves_the_project_is_refused(tmp_path):
    project(tmp_path / "a")
    write(tmp_path, {"outside.yaml": shed()})
    (tmp_path / "a/examples/link.yaml").symlink_to(tmp_path / "outside.yaml")
    (found,) = await findings(tmp_path / "a")
    assert "leads out of the project" in found.message


async def test_a_built_in_provider_must_be_a_dependency_that_exists(tmp_path):
    base = {"apiVersion": "s3.aws.upbound.io/v1beta1", "kind": "Bucket"}
    patch = {"fromFieldPath": "spec.tool", "toFieldPath": "spec.forProvider.region"}
    apis = [sheds(), composition(patch, base, "crossplane-contrib-function-patch-and-transform")]
    for service, said in (("s3", None), ("iam", "dependency add"), ("s33", "does not exist")):
        provider = package("Provider", f"xpkg.upbound.io/upbound/provider-aws-{service}", "v2.0.0")
        project_in(tmp_path, PATCHES, provider, apis=apis)
        assert [said in each.message for each in await findings(tmp_path)] == ([True] if said else [])


@pytest.mark.parametrize("is_project", [True, False])
async def test_a_dependencys_kinds_are_pulled_only_when_asked(tmp_path, is_project):
    with dependency_server() as server:
        server.push(
            "garden/base:v1.0.0", k.make("meta.pkg.crossplane.io/v1", "Configuration", "base"), sheds()
        )
        if is_project:
            project_in(tmp_path, package("Configuration", f"{server.host}/garden/base", ">=v1.0.0"))
        else:
            spec = {"package": f"{server.host}/garden/base:v1.0.0"}
            write(tmp_path, {"base.yaml": k.make("pkg.crossplane.io/v1", "Configuration", "base", spec=spec)})
        write(tmp_path, {"examples/xr.yaml": shed()})
        report = await report_on(tmp_path)
        assert (report.findings, len(report.uncached), server.calls) == ([], 1, [])
        assert [each.field for each in await findings(tmp_path, pulls=True)] == ["spec"]
    assert [each.field for each in await findings(tmp_path)] == ["spec"]
