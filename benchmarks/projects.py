"""How soon a saved edit shows in a composed object, and what a project adds to a render."""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import report, throwaway_plane, timed
from sailplane.formats.yaml import dump
from tests.support import objects as k
from tests.support.plane import Plane
from tests.workflows.project.running.notes import TEMPLATE, Notes

REPEATS = 11
_PROGRAM = """
items = [BUCKET {
    metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "page"}
    spec.forProvider = {region = "us-east-1", tags = {text = option("params").oxr.spec.text}}
}]
"""
_TYPED = "import models.io.upbound.awsm.s3.v1beta1 as s3\n" + _PROGRAM.replace("BUCKET", "s3.Bucket")
_UNTYPED = _PROGRAM.replace(
    "BUCKET {", '{\n    apiVersion = "s3.aws.m.upbound.io/v1beta1"\n    kind = "Bucket"'
)
_MODULE = '[package]\nname = "write"\n\n[dependencies]\nmodels = { path = "./model" }\n'
_SCRIPT = """
from crossplane.function import resource
IMPORT

def compose(req, rsp):
    text = req.observed.composite.resource["spec"]["text"]
    bucket = {"apiVersion": "s3.aws.m.upbound.io/v1beta1", "kind": "Bucket"}
    bucket["spec"] = {"forProvider": {"region": "us-east-1", "tags": {"text": text}}}
    resource.update(rsp.desired.resources["page"], MODEL(**bucket))
"""
_IMPORT = "from .model.io.upbound.m.aws.s3.bucket import v1beta1"
_LANGUAGES = {
    "templates": (
        {"page.yaml.gotmpl": TEMPLATE},
        "function-go-templating",
        {"source": "Inline", "inline": {"template": TEMPLATE}},
    ),
    "KCL with models": (
        {"kcl.mod": _MODULE, "main.k": _TYPED},
        "function-kcl",
        {"spec": {"source": _UNTYPED}},
    ),
    "Python with models": (
        {"main.py": _SCRIPT.replace("IMPORT", _IMPORT).replace("MODEL", "v1beta1.Bucket")},
        "function-python",
        {"script": _SCRIPT.replace("IMPORT", "").replace("MODEL", "dict")},
    ),
}
"""The files of each embedded function, and the step that composes the same outside a project."""


def render(folder: Path) -> None:
    files = ["examples/note.yaml", "apis/composition.yaml", "--xrd", "apis/definition.yaml"]
    subprocess.run(
        [sys.executable, "-m", "sailplane", "render", *files], cwd=folder, check=True, capture_output=True
    )


def renders(folder: Path, language: str) -> list[dict[str, float]]:
    files, function, given = _LANGUAGES[language]
    inside, outside = (Notes(folder / language / each, "notes") for each in ("inside", "outside"))
    provider = ("Provider", "xpkg.upbound.io/upbound/provider-aws-s3", ">=v2")
    inside.depend_on(
        provider, ("Function", "xpkg.crossplane.io/crossplane-contrib/function-auto-ready", ">=v0.1")
    )
    (inside.root / "functions/write/page.yaml.gotmpl").unlink()
    for name, text in files.items():
        inside.write(f"functions/write/{name}", text)
    (outside.root / "crossplane-project.yaml").unlink()
    composition = outside.composition
    composition["spec"]["pipeline"][0] |= {"functionRef": {"name": function}, "input": given}
    outside.write("apis/composition.yaml", dump(composition))
    edited, runs = inside.root / "functions/write" / list(files)[-1], []
    render(inside.root)  # The first render on a machine also generates the models.
    for _ in range(REPEATS):
        edited.write_text(edited.read_text() + "\n")
        within, without = timed(render, inside.root), timed(render, outside.root)
        runs.append(
            {"In a project, after an edit, s": within, "Outside, s": without, "Ratio": within / without}
        )
    return runs


async def edits(plane: Plane, notes: Notes) -> list[dict[str, float]]:
    runs = []
    async with plane.client() as kube, notes.watched_on(plane) as prints:
        await prints("first: Ready")
        for number in range(REPEATS):
            await asyncio.sleep(1 + number / REPEATS)  # An edit may come at any moment between two looks.
            began, text = time.perf_counter(), f"edit-{number} world"
            notes.say(f"edit-{number}")
            await k.holds(
                kube, notes.page, lambda page, text=text: page["data"]["text"] == text, interval=0.02
            )
            runs.append({"From the save to the composed object, s": time.perf_counter() - began})
    return runs


def run() -> None:
    with tempfile.TemporaryDirectory(prefix="sailplane-bench-") as name:
        for language in _LANGUAGES:
            report(f"A whole render: {language}", renders(Path(name), language))
        with throwaway_plane() as plane:
            plane.up()
            report(
                "project run --watch: a template",
                asyncio.run(edits(plane, Notes(Path(name, "watched"), "notes"))),
            )
