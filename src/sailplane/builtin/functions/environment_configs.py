"""function-environment-configs: it merges EnvironmentConfigs into the environment that later steps read."""

from collections.abc import Iterable

from sailplane.api.kinds import ENVIRONMENT_CONFIG
from sailplane.api.objects import Obj, name_of
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section, input_of, with_warnings
from sailplane.builtin.functions.sources import (
    SOURCE_FIELDS,
    SOURCE_TYPES,
    Source,
    read_source,
    resolution_is_optional,
)
from sailplane.formats import fieldpath
from sailplane.formats.patches import merged
from sailplane.pipeline.contract import Request, Requirements, Response

ENVIRONMENT_KEY = "apiextensions.crossplane.io/environment"
ENVIRONMENT_TYPE = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}


async def run(request: Request, host: Host | None = None) -> Response:
    root = input_of(request, "spec", ignores_unknown=bool(host and host.is_before("0.0.5")))
    spec = root.section("spec", "environmentConfigs", "defaultData", "policy", required=False)
    return with_warnings(_respond(spec, request), root.warnings)


def _respond(spec: Section, request: Request) -> Response:
    sources = sources_in(spec, request.observed.composite.resource)
    requirements = Requirements({name: source.selector for name, source in sources.items()})
    if not sources.keys() <= request.resources.keys():
        return Response(request.desired, request.context, requirements=requirements)
    layers = [
        spec.get("defaultData", dict, {}),
        Section(dict(request.context)).get(ENVIRONMENT_KEY, dict, {}),
    ]
    for name, source in sources.items():
        layers += [_placed(config, source.section) for config in source.choose(request.resources[name])]
    context = {**request.context, ENVIRONMENT_KEY: environment_of(layers)}
    return Response(request.desired, context, requirements=requirements)


def sources_in(spec: Section, xr: Obj) -> dict[str, Source]:
    sources = {}
    for index, section in enumerate(spec.sections("environmentConfigs")):
        section.allow(*SOURCE_FIELDS, "toFieldPath")
        is_known = False
        with section.tolerating("The source is ignored."):
            is_known = bool(section.choice("type", SOURCE_TYPES, "Reference"))
        if is_known and (
            source := read_source(section, ENVIRONMENT_CONFIG, xr, resolution_is_optional(spec))
        ):
            sources[f"environment-config-{index}"] = source
    return sources


def environment_of(layers: Iterable[Obj]) -> Obj:
    environment: Obj = dict(ENVIRONMENT_TYPE)
    for layer in layers:
        environment = merged(environment, layer)
    return environment


def _placed(config: Obj, source: Section) -> Obj:
    data = Section(config, f"the EnvironmentConfig {name_of(config)}").get("data", dict, {})
    if not source.get("toFieldPath", str, ""):
        return data
    placed: Obj = {}
    fieldpath.put(placed, source.field_path("toFieldPath"), data)
    return placed
