"""`project run`, `project stop` and `plan` in a project, on real control planes."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest

from sailplane.api.kinds import FUNCTION, OPERATION
from sailplane.api.objects import Ref, controller_of, is_paused, uid_of
from sailplane.formats.yaml import dump
from sailplane.workflows.objects.tree import get_if_exists
from tests.support import objects as k
from tests.support.planning import actions, change_of, fields
from tests.workflows.project.running.notes import Notes


@pytest.fixture
def notes(tmp_path, unique):
    return Notes(tmp_path / "a project", unique)


async def says(kube, notes, text):
    await k.holds(kube, notes.page, lambda page: page["data"]["text"] == text)


async def planned(plane, *paths):
    flags = [word for path in paths for word in ("-f", path)]
    done = await asyncio.to_thread(plane.sailplane, "plan", *flags, "-o", "json")
    return json.loads(done.stdout), done.stderr


async def test_a_watch_applies_each_edit_and_survives_each_mistake(plane, kube, notes):
    async with notes.watched_on(plane) as prints:
        await prints(f"Note {notes.name}/first: Ready")
        await says(kube, notes, "hello world")

        notes.say('{{ fail "not today" }}')
        await prints("functions/write/page.yaml.gotmpl:8")
        notes.say("goodbye")
        await says(kube, notes, "goodbye world")

        notes.write("apis/composition.yaml", "kind: [")
        await prints("apis/composition.yaml:")
        notes.write("apis/composition.yaml", dump(notes.composition))
        notes.write("functions/spare/a.gotmpl", "")
        await prints(f"Function acme-{notes.name}spare applied")

        (notes.root / "functions/spare/a.gotmpl").unlink()
        (notes.root / "functions/spare").rmdir()
        for name in ("definition", "composition"):
            (notes.root / f"apis/{name}.yaml").unlink()
        await prints(f"{Ref.of(notes.definition)} has left the project, but stays while these use it: Note")
        await prints("in step")
    assert await get_if_exists(kube, Ref(FUNCTION, "", f"acme-{notes.name}spare")) is None
    await says(kube, notes, "goodbye world")
    await k.delete(kube, notes.note, notes.composition)


async def test_an_xr_sees_none_of_an_edit_of_several_files_or_the_whole_of_it(plane, kube, notes):
    async with notes.watched_on(plane) as prints:
        await says(kube, notes, "hello world")
        await prints("in step")
        page = await k.read(kube, notes.page)
    # The page moves to a new function, and the API server refuses the Composition that would call it.
    notes.say("moved")
    (notes.root / "functions/write").rename(notes.root / "functions/moved")
    notes.write("functions/write/nothing.gotmpl", "")
    composition = notes.composition
    composition["spec"]["pipeline"].insert(
        0, {"step": "new", "functionRef": {"name": f"acme-{notes.name}moved"}}
    )
    notes.write("apis/composition.yaml", dump(composition | {"typo": 1}))
    async with notes.watched_on(plane) as prints:
        await prints("stay paused")
        assert is_paused(await k.read(kube, notes.note))
        notes.write("apis/composition.yaml", dump(composition))
        await says(kube, notes, "moved world")
        await prints("in step")
        assert uid_of(await k.read(kube, notes.page)) == uid_of(page)

        await kube.delete(FUNCTION, f"acme-{notes.name}moved")
        notes.write("README.md", "")
        await prints(f"Function acme-{notes.name}moved applied")
    await k.delete(kube, notes.note)


async def test_a_run_removes_only_what_this_folder_has_applied(plane, kube, notes):
    namesake = Notes(notes.root.with_name("namesake"), f"{notes.name}b")
    file = namesake.root / "crossplane-project.yaml"
    file.write_text(file.read_text().replace(f"name: {namesake.name}", f"name: {notes.name}"))
    step = {"step": "a", "functionRef": {"name": notes.function}}
    operation = k.make(
        OPERATION.api_version, "Operation", notes.name, spec={"mode": "Pipeline", "pipeline": [step]}
    )
    notes.write("operations/once.yaml", dump(operation))
    notes.write("functions/spare/a.gotmpl", "")
    for each in (notes, namesake):
        done = await asyncio.to_thread(plane.sailplane, *each.run_on(plane))
        assert "deleted" not in done.stdout and "warning" not in done.stderr
    for gone in ("functions/spare", "operations"):
        shutil.rmtree(notes.root / gone)
    done = await asyncio.to_thread(plane.sailplane, *notes.run_on(plane))
    assert [line for line in done.stdout.splitlines() if "deleted" in line] == [
        f"Function acme-{notes.name}spare deleted"
    ]
    await k.delete(kube, notes.note, namesake.note, operation)


async def test_a_plan_shows_what_the_source_would_compose_before_and_after_a_run(plane, kube, notes):
    await k.apply(kube, k.make("v1", "Namespace", notes.name))
    plan, said = await planned(plane, notes.root / "examples")
    assert "The cluster has no Note" in said
    assert ("ConfigMap", "create") in actions(plan)

    await asyncio.to_thread(plane.sailplane, *notes.run_on(plane), "--wait")
    assert not actions((await planned(plane, notes.root))[0])
    notes.say("goodbye")
    plan, _ = await planned(plane, notes.root)
    assert fields(change_of(plan, "ConfigMap"))["data.text"] == ("hello world", "goodbye world")
    await says(kube, notes, "hello world")
    await k.delete(kube, notes.note)


async def test_a_plan_takes_the_place_of_the_installed_package(plane, kube, registry, notes):
    templating = "crossplane-contrib/function-go-templating:v0.12.0"
    function = k.make(FUNCTION.api_version, "Function", notes.function, spec={"package": templating})
    inline = {
        "source": "Inline",
        "inline": {"template": (notes.root / "functions/write/page.yaml.gotmpl").read_text()},
    }
    packaged = notes.composition
    packaged["spec"]["pipeline"][1:] = [packaged["spec"]["pipeline"][0] | {"step": "old"}]
    packaged["spec"]["pipeline"][1]["input"] = {"apiVersion": "a/v1", "kind": "GoTemplate", **inline}
    del packaged["spec"]["pipeline"][0]
    meta = k.make("meta.pkg.crossplane.io/v1", "Configuration", notes.name)
    image = await registry.push(f"acme/{notes.name}:v1.0.0", meta, notes.definition, packaged)
    configuration = k.make("pkg.crossplane.io/v1", "Configuration", notes.name, spec={"package": image})
    await k.apply(kube, function, configuration, k.make("v1", "Namespace", notes.name), notes.note)
    await says(kube, notes, "hello world")
    assert controller_of(await k.read(kube, notes.composition))

    file = notes.root / "crossplane-project.yaml"
    file.write_text(file.read_text().replace("example.org/acme", f"{registry.host}/acme"))
    notes.say("goodbye")
    plan, _ = await planned(plane, notes.root)
    assert fields(change_of(plan, "ConfigMap"))["data.text"] == ("hello world", "goodbye world")
    refused = await asyncio.to_thread(plane.sailplane, *notes.run_on(plane), check=False)
    assert refused.returncode == 1 and f"as the Configuration {notes.name}" in refused.stderr
    await k.delete(kube, notes.note)


@pytest.mark.service
def test_a_project_gets_a_control_plane_that_the_commands_in_its_folder_use(tmp_path, notes):
    unset = ("KUBECONFIG", "SAILPLANE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"XDG_DATA_HOME": str(tmp_path / "data")}

    def sailplane(*words):
        argv = [sys.executable, "-m", "sailplane", *words]
        return subprocess.run(argv, cwd=notes.root / "apis", env=environment, capture_output=True, text=True)

    try:
        assert sailplane("project", "run").returncode == 0
        applied = sailplane("apply", "-f", "../examples", "--dir", str(tmp_path / "data/sailplane"))
        assert "no control plane is running" in applied.stderr
        assert sailplane("project", "run", "--extra-resources", "../examples", "--wait").returncode == 0
        assert "Using the project's control plane." in sailplane("apply", "-f", "../examples").stderr
        assert "runs without --emulate aws" in sailplane("project", "run", "--emulate", "aws").stderr
        assert sailplane("project", "stop").returncode == 0
        assert "no control plane is running" in sailplane("apply", "-f", "../examples").stderr
        assert "control plane is stopped" in sailplane("project", "stop", "--delete").stderr
        assert sailplane("project", "run").returncode == 0
        assert "Available" in sailplane("trace", "note/first", "-n", notes.name).stdout
        assert "deleted" in sailplane("project", "stop", "--delete").stderr
        assert not list((tmp_path / "data/sailplane-projects").glob("crossplane-*"))
    finally:
        sailplane("project", "stop")
