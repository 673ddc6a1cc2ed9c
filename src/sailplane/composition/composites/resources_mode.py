"""The parts of a Composition that predate functions: `mode: Resources` and `spec.environment`.

Both run as a step of the built-in function-patch-and-transform. This module has what differs from a pipeline.
"""

import json
from dataclasses import replace

from sailplane.api.composites import Composite
from sailplane.api.kinds import ENVIRONMENT_CONFIG
from sailplane.api.lookups import crd_of
from sailplane.api.objects import GVK, Identity, Obj, annotations_of, dig, name_of
from sailplane.api.reads import Reader
from sailplane.api.schemas.prune import pruned
from sailplane.api.schemas.structural import as_resource
from sailplane.builtin.functions import environment_configs
from sailplane.builtin.functions.environment_configs import ENVIRONMENT_KEY
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform import function
from sailplane.builtin.functions.sources import resolution_is_optional
from sailplane.composition.composites.inventory import Composed
from sailplane.errors import SailplaneError
from sailplane.formats.patches import difference, merged
from sailplane.pipeline.contract import Requirements, State
from sailplane.pipeline.requirements import fetch_requirements
from sailplane.pipeline.run import Step

CHOSEN_CONFIGS = "sailplane.dev/environment-configs"


def is_native(spec: Obj) -> bool:
    return bool((spec.get("mode") or ("Resources" if spec.get("resources") else "Pipeline")) == "Resources")


def native_input(spec: Obj) -> Obj:
    """The input for function-patch-and-transform. A template without a name is named after its index."""
    input_: Obj = {"environment": {"patches": dig(spec, "environment", "patches")}}
    if is_native(spec):
        templates = enumerate(spec.get("resources") or ())
        input_["resources"] = [each | {"name": each.get("name") or _name_at(at)} for at, each in templates]
        input_["patchSets"] = spec.get("patchSets")
    return input_


def native_steps(spec: Obj) -> list[Step]:
    if is_native(spec):
        return [Step("resources", function.run, native_input(spec))]
    if dig(spec, "environment", "patches"):
        return [Step("environment", function.run, native_input(spec))]
    return []


def _name_at(index: int) -> str:
    return f"resource-{index}"


def with_names(inventory: list[Composed], xr: Composite) -> list[Composed]:
    """Name the resources of unnamed templates by their index in `resourceRefs`, which is how Crossplane tracks them."""
    places = {Identity.of(ref): index for index, ref in enumerate(xr.resource_refs)}
    return [replace(each, name=each.name or _name_at(places[Identity.of(each.ref)])) for each in inventory]


async def environment(xr: Composite, spec: Obj, reader: Reader) -> tuple[Obj, Obj]:
    """The context for the first step, and the patch that remembers which EnvironmentConfigs were chosen."""
    if not spec.get("environment"):
        return {}, {}
    section = Section(spec["environment"], path=("spec", "environment"))
    remembered = annotations_of(xr.obj).get(CHOSEN_CONFIGS, "")
    if remembered and dig(spec, "environment", "policy", "resolve") != "Always":
        names = remembered.split(",")
    else:
        names = await _choose_configs(section, xr, reader)
    layers = [section.get("defaultData", dict, {})]
    for name in names:
        config = await reader.get(ENVIRONMENT_CONFIG, name)
        if config is None and not resolution_is_optional(section):
            raise SailplaneError(
                f"the EnvironmentConfig {json.dumps(name)} does not exist. Create it or, to choose anew, "
                f"remove the annotation {CHOSEN_CONFIGS}."
            )
        layers.append(dig(config, "data") or {})
    chosen = ",".join(names)
    changes = {"metadata": {"annotations": {CHOSEN_CONFIGS: chosen}}} if chosen != remembered else {}
    return {ENVIRONMENT_KEY: environment_configs.environment_of(layers)}, changes


async def _choose_configs(section: Section, xr: Composite, reader: Reader) -> list[str]:
    sources = environment_configs.sources_in(section, xr.obj)
    requirements = Requirements({key: each.selector for key, each in sources.items()})
    found, _ = await fetch_requirements(requirements, reader)
    names: list[str] = []
    for key, source in sources.items():
        chosen = source.choose(found[key])
        names += [source.selector.name] if source.selector.name else map(name_of, chosen)
    return names


async def pruned_like_a_create(obj: Obj, reader: Reader) -> Obj:
    """Drop fields that the CRD lacks. Crossplane's creates and patches get them pruned, but our apply would fail."""
    gvk = GVK.of(obj)
    schema = await reader.schema(gvk) if await crd_of(gvk, reader) else None
    return pruned(obj, as_resource(schema)) | {"metadata": obj["metadata"]} if schema else obj


async def composite_changes(xr: Composite, desired: State, reader: Reader) -> Obj:
    """The changes to the XR's own labels, annotations and spec, which patches may make in `mode: Resources`."""
    given = desired.composite.resource
    metadata = {key: value for key in ("labels", "annotations") if (value := dig(given, "metadata", key))}
    wanted = {"metadata": metadata} if metadata else {}
    if given.get("spec") and (schema := await reader.schema(xr.type.gvk)):
        wanted |= pruned({"spec": given["spec"]}, schema)
    return difference(xr.obj, merged(xr.obj, wanted)) if wanted else {}
