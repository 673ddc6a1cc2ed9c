"""The webhook that checks a Composition's rollout annotations and, in `mode: Resources`, its patches."""

from functools import partial

from sailplane.api.admission import VALIDATION, AdmissionResponse, Webhook, rule
from sailplane.api.kinds import COMPOSITION
from sailplane.api.objects import GVK, Obj, annotations_of, dig, is_deleting
from sailplane.api.reads import Reader
from sailplane.builtin.functions.patch_and_transform.schema_check import composed_kinds, invalid_patches
from sailplane.builtin.functions.patch_and_transform.templates import compile_program
from sailplane.composition.composites.resources_mode import is_native, native_input
from sailplane.composition.rollouts import policy
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of

MODE = "crossplane.io/composition-schema-aware-validation-mode"
_MOST_SHOWN = 10
_HAS_RESOURCES = "object.?spec.?resources.hasValue()"
_HAS_ROLLOUTS = f"object.metadata.?annotations.orValue({{}}).exists(key, key.startsWith('{policy.PREFIX}'))"


def validation_webhook(reader: Reader) -> Webhook:
    """The webhook. It fails open, because an XR or a rollout reports the same faults when it is reconciled."""
    matching = {
        "rules": [rule(COMPOSITION.group, "compositions", "CREATE", "UPDATE")],
        "matchConditions": [{"name": "checked", "expression": f"{_HAS_RESOURCES} || {_HAS_ROLLOUTS}"}],
        "failurePolicy": "Ignore",
    }
    path = "/validate-apiextensions-crossplane-io-v1-composition"
    return Webhook(VALIDATION, f"compositions.{COMPOSITION.group}", path, matching, partial(_admit, reader))


async def _admit(reader: Reader, request: Obj) -> AdmissionResponse:
    composition = request["object"]
    if is_deleting(composition):
        return AdmissionResponse()
    if problems := policy.problems_in(composition):
        return AdmissionResponse(" ".join(list(problems.values())[:_MOST_SHOWN]), 422)
    has_resources = dig(composition, "spec", "resources") is not None
    return await validate(composition, reader) if has_resources else AdmissionResponse()


async def validate(composition: Obj, reader: Reader) -> AdmissionResponse:
    spec, mode = composition["spec"], annotations_of(composition).get(MODE, "warn")
    if mode not in ("warn", "loose", "strict"):
        return AdmissionResponse(f"The annotation {MODE} must be warn, loose or strict.", 422)
    if not is_native(spec):
        return AdmissionResponse(warnings=["spec.resources has no effect in the mode Pipeline."])
    try:
        program = compile_program(native_input(spec))
    except SailplaneError as error:
        return AdmissionResponse(str(error), 422)
    composite = GVK.of(spec["compositeTypeRef"])
    schemas = {gvk: await reader.schema(gvk) for gvk in sorted({composite, *composed_kinds(program)})}
    gaps = []
    if unknown := [str(gvk) for gvk, schema in schemas.items() if schema is None]:
        gaps.append(f"The cluster does not serve {some_of(unknown)} yet, so not every patch is checked.")
    faults = invalid_patches(program, schemas[composite], schemas)[:_MOST_SHOWN]
    if refused := {"warn": [], "loose": faults, "strict": gaps + faults}[mode]:
        return AdmissionResponse("; ".join(refused), 422)
    return AdmissionResponse(warnings=gaps + faults)
