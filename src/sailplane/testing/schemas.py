"""Checks what a test has rendered against the schemas, as the API server would.

A first render is often incomplete: a resource lacks the ID of another that does not exist yet. A cluster refuses it
for now, and takes it later. So a missing value is only a warning while some other resource can still bring news.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sailplane.api.conditions import READY, is_true
from sailplane.api.objects import GVK, Obj, annotations_of, dig
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.render.composites import Rendered
from sailplane.workflows.render.subject import Subject
from sailplane.workflows.schemas.checking import Problem, problems_in
from sailplane.workflows.validate.known_kinds import KnownKinds

_BLANK = re.compile(r"^$|<no value>|<nil>|\bUndefined\b")
"""What templates and KCL write for a value that they do not have."""


@dataclass(frozen=True, slots=True)
class SchemaCheck:
    subject: Subject
    kinds: KnownKinds
    say: Callable[[str], None]

    async def of_composite(self, rendered: Rendered) -> list[str]:
        xr = self.subject.xr
        try:
            schema = await self.kinds.schema(xr.gvk)
        except SailplaneError as error:
            return [str(xr.error(str(error), "kind"))]
        if schema is None:
            return []
        given = (each for each in problems_in(xr.obj, schema) if not each.is_warning)
        # `problems_in` leaves a status out, so this one is checked in the place of a spec.
        status = {"spec": {key: value for key, value in rendered.desired_status.items() if value is not None}}
        status_schema = {"type": "object", "properties": {"spec": dig(schema, "properties", "status") or {}}}
        returned = problems_in(status, status_schema, is_partial=True)
        return [str(xr.error(each.message, *each.path)) for each in given] + [
            self._about("the composite resource", f"status{each.message.removeprefix('spec')}")
            for each in returned
            if not _is_blank(status, each)
        ]

    async def of_resources(self, rendered: Rendered, observed: Sequence[Manifest]) -> list[str]:
        wrong: list[str] = []
        incomplete: dict[str, list[str]] = {}
        for name, obj in rendered.resources.items():
            try:
                mistakes, gaps = await self._problems(obj)
            except SailplaneError as error:
                mistakes, gaps = [str(error)], []
            wrong += [self._about(name, each) for each in mistakes]
            incomplete |= {name: [self._about(name, each) for each in gaps]} if gaps else {}
        ready = {annotations_of(each.obj).get(RESOURCE_NAME) for each in observed if is_true(each.obj, READY)}
        lacking = [problem for each in incomplete.values() for problem in each]
        if not rendered.resources.keys() - incomplete.keys() - ready:
            return wrong + lacking
        for problem in lacking:
            self.say(f"warning: {problem.rstrip('.')}. A cluster refuses it until a later run completes it.")
        return wrong

    async def _problems(self, obj: Obj) -> tuple[list[str], list[str]]:
        """What is wrong, and what a later run might fill in."""
        if not all(obj.get(key) and isinstance(obj[key], str) for key in ("apiVersion", "kind")):
            return [], ["it needs an apiVersion and a kind."]
        if await self.kinds.schema(gvk := GVK.of(obj)) is None:
            self.say(
                f"warning: there is no schema for {gvk.with_version}, so it is not checked. Add its CRD."
            )
            return [], []
        certain = await self.kinds.problems(obj, is_partial=True)
        wrong = [each.message for each in certain if not (each.is_warning or _is_blank(obj, each))]
        everything = await self.kinds.problems(obj)
        return wrong, [
            each.message for each in everything if not each.is_warning and each.message not in wrong
        ]

    def _about(self, name: str, problem: str) -> str:
        return f"{self.subject.composition.where()}: {name}: {problem}"


def _is_blank(obj: Obj, problem: Problem) -> bool:
    """Whether the problem is with a value that has not arrived. A field that does not exist is wrong in any case."""
    value: Any = obj
    try:
        for step in problem.path:
            value = value[step]
    except (LookupError, TypeError):
        return False
    is_blank = value is None or value == [] or (isinstance(value, str) and bool(_BLANK.search(value)))
    return is_blank and "is not a field" not in problem.message
