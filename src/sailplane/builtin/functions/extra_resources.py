"""function-extra-resources: it reads objects from the cluster into the context, for later steps."""

from sailplane.api.objects import GVK
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section, input_of, with_warnings
from sailplane.builtin.functions.sources import SOURCE_FIELDS, Source, read_source, resolution_is_optional
from sailplane.pipeline.contract import Request, Requirements, Response

EXTRA_RESOURCES_KEY = "apiextensions.crossplane.io/extra-resources"


async def run(request: Request, host: Host) -> Response:
    spec = input_of(request, "spec").section("spec", "extraResources", "policy", "context", required=False)
    return with_warnings(_respond(spec, request, host), spec.warnings)


def _respond(spec: Section, request: Request, host: Host) -> Response:
    sources: dict[str, Source] = {}
    for section in spec.sections("extraResources"):
        section.allow(*SOURCE_FIELDS, "apiVersion", "kind", "namespace", "into")
        gvk = GVK.parse(section.text("apiVersion"), section.text("kind"))
        xr, namespace = request.observed.composite.resource, section.get("namespace", str, "") or None
        if not (name := section.get("into", str, "")):
            section.warn("into", "is missing, so the objects are stored under an empty key")
        if name in sources:
            section.warn(
                "into", f"is {name} twice, and only the last counts. Give each source a name of its own"
            )
        if source := read_source(section, gvk, xr, resolution_is_optional(spec), "Multiple", namespace):
            sources[name] = source
    requirements = Requirements({name: source.selector for name, source in sources.items()})
    if not sources.keys() <= request.resources.keys():
        return Response(request.desired, request.context, requirements=requirements)
    found = {}
    for name, source in sources.items():
        objects = source.choose(request.resources[name])
        if objects or not (source.selector.name or host.is_before("0.4.0")):
            found[name] = objects
    key = spec.section("context", "key", required=False).get("key", str, "") or EXTRA_RESOURCES_KEY
    return Response(request.desired, {**request.context, key: found}, requirements=requirements)
