"""What `project run` and `plan` decide with no control plane."""

import os
from pathlib import Path

import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.cli.display import line_display
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump
from sailplane.local import project_planes
from sailplane.local.state import Folder
from sailplane.workflows.cluster import choose_cluster
from sailplane.workflows.objects.readiness import Progress
from sailplane.workflows.project.file import load_project
from sailplane.workflows.project.installed import fits
from sailplane.workflows.project.objects import function_of
from sailplane.workflows.project.planning import split_project
from sailplane.workflows.project.running import changes
from sailplane.workflows.project.running.comparing import is_applied
from sailplane.workflows.project.running.planes import ProjectPlane
from sailplane.workflows.project.running.reports import Reports
from sailplane.workflows.project.running.sync import RunSettings, reading
from sailplane.workflows.project.spec import Xpkg
from tests.workflows.project.running.notes import AUTO_READY, Notes


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)
    monkeypatch.delenv("SAILPLANE_DIR", raising=False)
    return Notes(tmp_path / "project", "notes")


@pytest.mark.parametrize(
    ("kind", "package", "version", "installed", "does_fit"),
    [
        ("Configuration", "example.org/a", ">=v1.2", "example.org/a:v1.3.0", True),
        ("Configuration", "example.org/a", ">=v1.2", "example.org/a:v1.1.0", False),
        ("Configuration", "example.org/a", "nightly", "example.org/a:nightly", True),
        ("Function", "example.org/a", ">=v1", "elsewhere.org/a:v1.0.0", False),
        ("Function", AUTO_READY, ">=v0.6", f"{AUTO_READY}:v0.2.0", False),
        ("Function", AUTO_READY, ">=v0.6", f"{AUTO_READY}:latest", True),
        ("Provider", "xpkg.upbound.io/upbound/provider-aws-s3", "v2", "upbound/provider-aws-s3:v1.0.0", True),
    ],
)
def test_an_installed_package_that_fits_is_left_alone(kind, package, version, installed, does_fit):
    assert fits(Xpkg(kind=kind, package=package, version=version), installed) is does_fit


def test_commands_beneath_a_project_mean_its_control_plane_unless_one_is_named(notes, tmp_path, monkeypatch):
    plane = ProjectPlane.choose(load_project(notes.root), None, None)
    assert plane.folder.path.name == "crossplane-notes"
    plane.folder.path.mkdir(parents=True)
    project_planes.link(notes.root, plane.folder.path)
    monkeypatch.chdir(tmp_path)
    assert Folder.choose(None) != plane.folder
    monkeypatch.chdir(notes.root / "apis")
    assert Folder.choose(None) == plane.folder
    assert Folder.choose(tmp_path).path == tmp_path
    plane.folder.path.rmdir()
    assert Folder.choose(None) != plane.folder


@pytest.mark.parametrize("name", ["../sailplane", ".links", "a/b", "A"])
def test_a_control_planes_name_cannot_lead_to_another_folder(notes, name):
    with pytest.raises(SailplaneError, match="--control-plane-name takes"):
        ProjectPlane.choose(None, name, None)


def test_a_plan_takes_a_project_by_its_folder_or_its_file_or_for_want_of_files(notes, monkeypatch):
    monkeypatch.chdir(notes.root / "apis")
    for paths in ([], [".."], ["../crossplane-project.yaml", "..", "../examples"]):
        project, rest = split_project(paths)
        assert (project.name, rest) == ("notes", paths[2:])
    assert split_project(["../examples", "-"]) == (None, ["../examples", "-"])


def test_an_edit_is_seen_though_it_keeps_the_size_and_the_time(notes):
    file = notes.root / "functions/write/page.yaml.gotmpl"
    before, stat = changes.snapshot([notes.root], []), file.stat()
    for litter in (".page.yaml.gotmpl.swp", "page.yaml.gotmpl~", "__pycache__/a.pyc", "../../schemas/a.k"):
        notes.write(f"functions/write/{litter}", "")
    assert changes.snapshot([notes.root], [notes.root / "schemas"]) == before
    while file.stat().st_ctime_ns == stat.st_ctime_ns:
        notes.say("olleh")
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert changes.snapshot([notes.root], [notes.root / "schemas"]) != before


def test_each_state_of_an_xr_is_said_once():
    reports, xr = Reports(), Ref(GVK("example.org", "v1", "Note"), "", "a")
    failing, ready = Progress(False, "ReconcileError", "line 8", failing=True), Progress(True, "Ready")
    states = [failing, failing, ready, Progress(False, "Pending"), ready]
    said = [line for state in states for line in reports.news({xr: state})]
    assert said == ["error: Note a: line 8", "Note a: Ready"]


def as_if_run(plane, root):
    plane.folder.path.mkdir(parents=True)
    project_planes.link(root, plane.folder.path)
    if not plane.name:
        project_planes.set_root(plane.folder.path, root)
    return plane


def default_of(root):
    return ProjectPlane.choose(load_project(root), None, None)


def test_a_project_keeps_its_control_plane_when_renamed_or_moved_and_shares_it_with_no_namesake(
    notes, tmp_path
):
    plane = as_if_run(default_of(notes.root), notes.root)
    assert default_of(Notes(tmp_path / "namesake", "notes").root) != plane
    assert default_of(Notes(notes.root, "memos").root) == plane
    Notes(notes.root, "notes")
    assert default_of(notes.root.rename(tmp_path / "moved")) == plane


def test_a_stop_means_the_control_plane_that_the_project_was_last_run_on(notes):
    named = as_if_run(ProjectPlane.choose(None, "other", None), notes.root)
    assert default_of(notes.root).to_stop(load_project(notes.root)) == named


def test_no_command_falls_back_to_the_users_cluster_while_the_projects_is_stopped(
    notes, tmp_path, monkeypatch
):
    entries = {
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
        "contexts": [{"name": "production", "context": {"cluster": "a"}}],
    }
    notes.write("../.kube/config", dump(entries | {"current-context": "production"}))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.chdir(notes.root)
    assert "production" in choose_cluster().origin
    as_if_run(default_of(notes.root), notes.root)
    with pytest.raises(SailplaneError, match="which is the project's"):
        choose_cluster()
    assert "production" in choose_cluster(context="production").origin


def test_neither_a_log_nor_the_control_planes_folder_counts_as_an_edit(notes, monkeypatch):
    monkeypatch.chdir(notes.root)
    before = changes.snapshot([Path()], [notes.root / "plane"])
    for litter in ("out.txt", "logs/watch.log", "plane/etcd/db"):
        notes.write(litter, "")
    assert changes.snapshot([Path()], [notes.root / "plane"]) == before
    notes.write("functions/write/requirements.txt", "")
    assert changes.snapshot([Path()], [notes.root / "plane"]) != before


@pytest.mark.parametrize(
    ("given", "live", "result"),
    [
        ({"a": [{"b": 1}], "c": None, "d": []}, {"a": [{"b": 1, "default": 2}]}, True),
        ({"a": [1]}, {"a": [1, 2]}, False),
        ({"a": False}, {"a": True}, False),
        ({"a": {"b": 1}}, {}, False),
    ],
)
def test_an_object_counts_as_applied_if_the_live_one_has_its_values(given, live, result):
    assert is_applied({"spec": given}, {"spec": live}) is result
    assert not is_applied({"spec": given}, None)


async def read(notes, **settings):
    settings = RunSettings(file=notes.root, timeout=1, **settings)
    async with reading(settings, line_display()) as contents:
        return contents


async def test_a_mistake_in_a_function_or_a_step_is_refused_before_anything_is_sent(notes):
    notes.say("{{ if }}")
    with pytest.raises(SailplaneError, match=r"functions/write/page.yaml.gotmpl:8"):
        await read(notes)
    notes.say("hello")
    notes.depend_on()
    with pytest.raises(SailplaneError, match=r"composition.yaml:\d+.* has no Function crossplane-contrib"):
        await read(notes)
    notes.write("init.yaml", dump(function_of("crossplane-contrib-function-auto-ready", AUTO_READY)))
    assert (await read(notes, init_resources=[str(notes.root / "init.yaml")])).functions
