"""Renders what one of Upbound's tests describes, and checks its assertions."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sailplane.api.objects import Obj, labels_of, name_of, uid_of
from sailplane.composition.composites.naming import ROOT_LABEL
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.testing.bench import Bench
from sailplane.testing.upbound.assertions import Candidate, unmet
from sailplane.testing.upbound.spec import CompositionTest, OperationTest, Shared, spec_of
from sailplane.workflows.manifests import Manifest, objects_in, read_objects
from sailplane.workflows.project.file import Project
from sailplane.workflows.render.composites import Rendered, render_subject
from sailplane.workflows.render.inputs import Inputs, only
from sailplane.workflows.render.operations import render_operation
from sailplane.workflows.render.project import with_dependencies
from sailplane.workflows.render.subject import Subject, subject_of

_DEFAULT_SECONDS = 30
_OTHER_UID = "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0"


@dataclass(frozen=True, slots=True)
class _Fields:
    """Reads the objects that a test gives, either in a field or by a path in the field beside it."""

    test: Manifest
    folder: Path
    project: Project
    bench: Bench

    def objects(self, key: str) -> list[Manifest]:
        test, inline = self.test, self.test.obj["spec"].get(key)
        if path := self.path(f"{key}Path"):
            if inline:
                raise test.error(f"spec.{key} and spec.{key}Path are both set. Keep one.", "spec", key)
            return read_objects(path, self.bench.say)
        items = (
            [((at,), each) for at, each in enumerate(inline)] if isinstance(inline, list) else [((), inline)]
        )
        at = (*test.at, "spec", key)
        return [
            each for index, item in items if item for each in objects_in(item, test.document, (*at, *index))
        ]

    def one(self, key: str, *kinds: str) -> Manifest | None:
        if not (self.test.obj["spec"].get(key) or self.test.obj["spec"].get(f"{key}Path")):
            return None
        found = self.objects(key)
        # `up` reads only a file's first document. An example may have a Secret after its XR.
        return only(found if kinds else found[:1], f"{self.test.where('spec', key)}: spec.{key}", *kinds)

    def required(self, key: str, *kinds: str) -> Manifest:
        if (found := self.one(key, *kinds)) is None:
            raise self.test.error(f"spec.{key} and spec.{key}Path are both missing. Set one.", "spec")
        return found

    def path(self, key: str) -> str | None:
        """A path starts at the project's root. Some projects write theirs from the test's folder instead."""
        if not (given := self.test.obj["spec"].get(key)):
            return None
        starts = (self.folder,) if given.startswith("..") else (self.project.root, self.folder)
        places = [Path(os.path.normpath(start / given.lstrip("/"))) for start in starts]
        path = next(filter(os.path.lexists, places), places[0])
        try:
            if not self.project.inside(path).is_file():
                raise SailplaneError(f"there is no file {path}. Write the path from the project's root.")
        except SailplaneError as error:
            raise self.test.error(f"spec.{key}: {error}", "spec", key) from None
        return str(path)


async def run_test(test: Manifest, folder: Path, bench: Bench) -> list[str]:
    spec = spec_of(test)
    if bench.project is None:
        raise test.error("it is in no project. Name the project's file with --project-file.")
    fields = _Fields(test, folder, bench.project.project, bench)
    context = spec.context if isinstance(spec.context, dict) else {}
    inputs = replace(
        bench.inputs(spec.timeout_seconds or _DEFAULT_SECONDS, "spec.timeoutSeconds"),
        credentials=fields.path("functionCredentialsPath"),
        context_values={key: json.dumps(value, ensure_ascii=False) for key, value in context.items()},
        include_results=True,
        include_context=True,
    )
    try:
        if isinstance(spec, OperationTest):
            failures = _unmet(test, spec, await _operation(fields, inputs))
        else:
            failures = await _composition(spec, fields, inputs)
    except SailplaneError as error:
        failures = [str(error)]
    # An error in a Composition or a function says where that is, and not which test has met it.
    return [each if each.startswith(test.document.source) else f"{test.where()}: {each}" for each in failures]


async def _operation(fields: _Fields, inputs: Inputs) -> dict[str, Candidate]:
    watched = fields.one("watchedResource")
    held = {
        "operation": [fields.required("operation")],
        "required": fields.objects("requiredResources"),
        "watched": [watched] if watched else [],
    }
    inputs = replace(inputs, required=["required"], held=held)
    return _titled(await render_operation("operation", "watched" if watched else None, inputs))


async def _composition(spec: CompositionTest, fields: _Fields, inputs: Inputs) -> list[str]:
    test, bench, xr = fields.test, fields.bench, fields.required("xr")
    composition, xrd = (
        fields.one("composition", "Composition"),
        fields.one("xrd", "CompositeResourceDefinition"),
    )
    # As with `up`, an XRD's defaults apply only if the test names the XRD.
    definitions = [] if composition else await with_dependencies(bench.apis, xr, inputs)
    subject = subject_of(xr, definitions, composition, xrd)
    observed = fields.objects("observedResources")
    inputs = replace(inputs, required=["extra"], held={"extra": fields.objects("extraResources")})
    rendered = await render_subject(subject, observed, inputs)
    if failures := _unmet(test, spec, _candidates(rendered)):
        # Many tests were written when `up` gave the XR no UID, and assert what followed from that.
        with suppress(SailplaneError):
            former = await _without_uid(rendered, subject, observed, replace(inputs, say=lambda _: None))
            failures = min(failures, _unmet(test, spec, _candidates(former)), key=_lines_in)
    if spec.validate is False:
        return failures
    check = bench.schema_check(subject, [xrd] if xrd else [])
    problems = await check.of_resources(rendered, observed)
    # The field asks for a check of the composed resources. Anything else is said, but fails no test that `up` passes.
    for problem in [*await check.of_composite(rendered), *(() if spec.validate else problems)]:
        bench.say(f"warning: {problem}")
    return [*failures, *problems] if spec.validate else failures


def _lines_in(failures: list[str]) -> int:
    return sum(each.count("\n") + 1 for each in failures)


async def _without_uid(
    rendered: Rendered, subject: Subject, observed: list[Manifest], inputs: Inputs
) -> Rendered:
    """`rendered`, but with what is made of the XR's UID as it comes out when there is none.

    All else stays, since in a cluster every XR has a UID: a function that goes wrong with one must fail its test.
    """
    if uid_of(subject.xr.obj):
        return _as_formerly_printed(rendered)
    xr = replace(subject.xr, obj=merged(subject.xr.obj, {"metadata": {"uid": _OTHER_UID}}))
    other = await render_subject(replace(subject, xr=xr), observed, inputs)
    blank = await render_subject(replace(subject, gets_uid=False), observed, inputs)
    return _as_formerly_printed(Rendered(**_where_varying(*map(asdict, (rendered, other, blank)))))


def _where_varying(first: Any, second: Any, instead: Any) -> Any:
    """`first`, but with `instead` wherever `second` differs from it."""
    if first == second:
        return first
    if isinstance(instead, dict) and isinstance(first, dict) and isinstance(second, dict):
        if first.keys() == second.keys():
            kept = (key for key in first if key in instead or first[key] == second[key])
            return {key: _where_varying(first[key], second[key], instead.get(key)) for key in kept}
    elif all(isinstance(each, list) and len(each) == len(first) for each in (first, second, instead)):
        return list(map(_where_varying, first, second, instead))
    return instead


def _as_formerly_printed(rendered: Rendered) -> Rendered:
    """The releases of `up` that made up no UID also gave every resource a generateName, and kept an empty status."""
    resources: dict[str, Obj] = {
        name: {"status": {}}
        | obj
        | {"metadata": {"generateName": f"{labels_of(obj).get(ROOT_LABEL)}-"} | obj["metadata"]}
        for name, obj in rendered.resources.items()
    }
    return replace(rendered, resources=resources)


def _candidates(rendered: Rendered) -> dict[str, Candidate]:
    # `up` has no API server to prune the status.
    xr = merged({"status": rendered.desired_status}, rendered.xr)
    composed = {
        f"{name} ({obj.get('kind')} {name_of(obj)})": Candidate(obj)
        for name, obj in rendered.resources.items()
    }
    return (
        {f"{xr['kind']} {name_of(xr)}": Candidate(xr, is_composite=True)}
        | composed
        | _titled(rendered.appendix)
    )


def _titled(objects: list[Obj]) -> dict[str, Candidate]:
    return {
        f"{each.get('kind')} {name_of(each)}".strip() + f" (document {number})": Candidate(each)
        for number, each in enumerate(objects, 1)
    }


def _unmet(test: Manifest, spec: Shared, rendered: dict[str, Candidate]) -> list[str]:
    failures = []
    for index, wanted in enumerate(spec.assert_resources):
        try:
            found = unmet(wanted, rendered)
        except SailplaneError as error:
            found = (), str(error)
        if found:
            where = test.where("spec", "assertResources", index, *found[0])
            failures.append(f"{where}: assertResources[{index}]: {found[1]}")
    return failures
