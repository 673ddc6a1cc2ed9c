"""Renders what one of Upbound's tests describes, and checks its assertions."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sailplane.api.objects import Obj, dig, labels_of, name_of, uid_of
from sailplane.composition.composites.naming import ROOT_LABEL
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.testing.bench import Bench
from sailplane.testing.upbound.assertions import Candidate, unmet
from sailplane.testing.upbound.spec import CompositionTest, OperationTest, spec_of
from sailplane.workflows.manifests import Manifest, objects_in, read_objects
from sailplane.workflows.project.file import Project
from sailplane.workflows.render.composites import render_subject
from sailplane.workflows.render.inputs import Inputs, only
from sailplane.workflows.render.operations import render_operation
from sailplane.workflows.render.subject import subject_of

_DEFAULT_SECONDS = 30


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
        return only(self.objects(key), f"{self.test.where('spec', key)}: spec.{key}", *kinds)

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
            return list(_unmet(test, spec.assert_resources, await _operation(fields, inputs)))
        rendered, problems = await _composition(spec, fields, inputs)
        failures = [*_unmet(test, spec.assert_resources, rendered), *problems]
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


async def _composition(
    spec: CompositionTest, fields: _Fields, inputs: Inputs
) -> tuple[dict[str, Candidate], list[str]]:
    bench, composition = fields.bench, fields.one("composition", "Composition")
    # As with `up`, an XRD's defaults apply only if the test names the XRD.
    definitions = [] if composition else bench.apis
    xrd = fields.one("xrd", "CompositeResourceDefinition")
    subject = subject_of(fields.required("xr"), definitions, composition, xrd)
    observed, extra = fields.objects("observedResources"), fields.objects("extraResources")
    rendered = await render_subject(
        subject, observed, replace(inputs, required=["extra"], held={"extra": extra})
    )

    # `up` has no API server to prune the status.
    xr = merged({"status": rendered.desired_status}, rendered.xr)
    found = _titled(rendered.appendix) | {f"{xr['kind']} {name_of(xr)}": Candidate([xr], is_composite=True)}
    for name, obj in rendered.resources.items():
        former = _as_formerly_printed(obj, made_up_uid="" if uid_of(subject.xr.obj) else uid_of(xr))
        found[f"{name} ({obj.get('kind')} {name_of(obj)})"] = Candidate([obj, former])
    if spec.validate is False:
        return found, []
    check = bench.schema_check(subject, [xrd] if xrd else [])
    problems = await check.of_resources(rendered, observed)
    # The field asks for a check of the composed resources. Anything else is said, but fails no test that `up` passes.
    for problem in [*await check.of_composite(rendered), *(() if spec.validate else problems)]:
        bench.say(f"warning: {problem}")
    return found, problems if spec.validate else []


def _titled(objects: list[Obj]) -> dict[str, Candidate]:
    return {
        f"{each.get('kind')} {name_of(each)}".strip() + f" (document {number})": Candidate([each])
        for number, each in enumerate(objects, 1)
    }


def _as_formerly_printed(obj: Obj, made_up_uid: str) -> Obj:
    """Earlier renderers made up no UID for the XR, and gave every resource a generateName. Tests assert both."""
    owners = [
        each | {"uid": ""} if dig(each, "uid") == made_up_uid else each
        for each in dig(obj, "metadata", "ownerReferences") or ()
    ]
    prefix = dig(obj, "metadata", "generateName") or f"{labels_of(obj).get(ROOT_LABEL)}-"
    return obj | {"metadata": obj["metadata"] | {"ownerReferences": owners, "generateName": prefix}}


def _unmet(test: Manifest, assertions: list[Obj], rendered: dict[str, Candidate]) -> Iterator[str]:
    for index, wanted in enumerate(assertions):
        try:
            found = unmet(wanted, rendered)
        except SailplaneError as error:
            found = (), str(error)
        if found:
            yield f"{test.where('spec', 'assertResources', index, *found[0])}: assertResources[{index}]: {found[1]}"
