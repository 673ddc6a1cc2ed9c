"""Runs a compiled input for one XR."""

from contextlib import suppress
from functools import lru_cache

import msgspec

from sailplane.api.objects import Obj, clone, dig, name_of
from sailplane.builtin.functions.environment_configs import ENVIRONMENT_KEY, ENVIRONMENT_TYPE
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import with_warnings
from sailplane.builtin.functions.patch_and_transform.connection import SecretTemplate
from sailplane.builtin.functions.patch_and_transform.patches import MissingSource, Party, Patch
from sailplane.builtin.functions.patch_and_transform.templates import (
    REFUSES_UNKNOWN_SINCE,
    Program,
    Template,
    compile_program,
)
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.pipeline.contract import Item, Request, Response, Severity, State, StepResult


async def run(request: Request, host: Host | None = None) -> Response:
    ignores_unknown = bool(host and host.is_before(REFUSES_UNKNOWN_SINCE))
    return compose(_compiled(msgspec.json.encode(request.input or {}), ignores_unknown), request)


@lru_cache(maxsize=512)
def _compiled(encoded: bytes, ignores_unknown: bool) -> Program:
    """Compile an input. The cache is keyed by content, so that revisions with the same input share one program."""
    return compile_program(msgspec.json.decode(encoded), ignores_unknown)


def compose(program: Program, request: Request) -> Response:
    composer = _Composer(request)
    for patch in program.environment_patches:
        composer.apply(patch, {}, {})
    for template in program.templates:
        composer.render(template)
    composer.add_connection_secret(program.secret)
    return with_warnings(composer.response(), program.warnings)


class _Composer:
    """Builds the desired state. It copies whatever it changes, so the request is never modified."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._xr = request.observed.composite.resource
        previous = request.desired.composite
        identity = {key: self._xr[key] for key in ("apiVersion", "kind") if key in self._xr}
        self._composite = Item(
            clone(previous.resource) | identity, dict(previous.connection_details), previous.ready
        )
        self._resources = dict(request.desired.resources)
        self._rendered: set[str] = set()
        self._results: list[StepResult] = []
        environment = request.context.get(ENVIRONMENT_KEY) or {}
        if not isinstance(environment, dict):
            raise SailplaneError(f"the context key {ENVIRONMENT_KEY} must hold an object")
        self._environment: Obj = ENVIRONMENT_TYPE | clone(environment)

    def response(self) -> Response:
        context = {**self._request.context, ENVIRONMENT_KEY: self._environment}
        return Response(State(self._composite, self._resources), context, self._results)

    def apply(self, patch: Patch, observed: Obj, desired: Obj) -> None:
        patch.apply(
            self._pick(patch.source, self._xr, observed),
            self._pick(patch.target, self._composite.resource, desired),
        )

    def render(self, template: Template) -> None:
        if template.base is not None and template.name in self._rendered:
            self._warn(f'two resources are named "{template.name}", and only the last counts; rename one')
        self._rendered.add(template.name)
        item = Item(self._base(template))
        observed = self._request.observed.resources.get(template.name)
        if observed is not None:
            self._observe(template, observed, item)
        for patch in template.patches:
            if observed is None and patch.source is Party.COMPOSED:
                continue
            try:
                self.apply(patch, observed.resource if observed else {}, item.resource)
            except MissingSource as missing:
                if observed is None:
                    self._warn(f"{missing}, so the resource is not created yet")
                    self._composite.ready = False
                    return
                # The resource exists, and leaving it out would delete it, so only the patch is skipped.
                self._warn(f"{missing}, so the patch is skipped")
                _keep_live_value(patch, observed.resource, item.resource)
        self._resources[template.name] = item

    def add_connection_secret(self, template: SecretTemplate) -> None:
        """Compose the connection Secret of a v2 XR (one with `spec.crossplane`), which cannot publish its own."""
        details = self._composite.connection_details
        if details and dig(self._xr, "spec", "crossplane") is not None:
            secret = Item(template.render(self._xr, details), ready=True)
            self._resources[f"{name_of(self._xr)}-connection-secret"] = secret

    def _pick(self, party: Party, composite: Obj, composed: Obj) -> Obj:
        if party is Party.ENVIRONMENT:
            return self._environment
        return composite if party is Party.COMPOSITE else composed

    def _base(self, template: Template) -> Obj:
        if template.base is not None:
            return clone(template.base)
        if template.name not in self._resources:
            raise SailplaneError(
                f'resource "{template.name}" has no base, and no earlier step desires one of that name; '
                "add a base, or correct the name"
            )
        return clone(self._resources[template.name].resource)

    def _observe(self, template: Template, observed: Item, item: Item) -> None:
        for key in ("name", "namespace"):
            if value := dig(observed.resource, "metadata", key):
                fieldpath.put(item.resource, ("metadata", key), value)
        for detail in template.details:
            if (data := detail.read(observed)) is not None:
                self._composite.connection_details[detail.name] = data
        try:
            # A resource that is not ready gets None, not False, so that a later step may still mark it ready.
            item.ready = template.is_ready(observed.resource) or None
        except SailplaneError as error:
            self._warn(f"{error}, so the resource is not ready")

    def _warn(self, message: str) -> None:
        self._results.append(StepResult(Severity.WARNING, message))


def _keep_live_value(patch: Patch, observed: Obj, desired: Obj) -> None:
    """Copy the observed value to a skipped patch's target, which the next apply would otherwise clear."""
    if patch.target is not Party.COMPOSED or patch.merge or patch.has_wildcard:
        return
    with suppress(fieldpath.FieldPathError):
        fieldpath.put(desired, patch.to_path, clone(fieldpath.get(observed, patch.to_path)))
