"""The fields of Upbound's CompositionTest and OperationTest."""

from typing import Annotated, Any

import msgspec
from msgspec import field

from sailplane.api.objects import Obj
from sailplane.api.schemas.model_crds import Model, decode
from sailplane.formats.text import did_you_mean
from sailplane.workflows.manifests import Manifest

GROUP = "meta.dev.upbound.io"
API_VERSION, E2E_KIND = f"{GROUP}/v1alpha1", "E2ETest"


class Shared(Model):
    assert_resources: list[Obj] = field(default_factory=list)
    context: Obj | list[Any] = field(default_factory=dict)
    function_credentials_path: str = ""
    timeout_seconds: Annotated[int, msgspec.Meta(ge=0, le=86_400)] = 30


class CompositionTest(Shared):
    xr: Obj | None = None
    xr_path: str = ""
    composition: Obj | None = None
    composition_path: str = ""
    xrd: Obj | None = None
    xrd_path: str = ""
    observed_resources: list[Obj] = field(default_factory=list)
    extra_resources: list[Obj] = field(default_factory=list)
    validate: bool | None = None


class OperationTest(Shared):
    operation: Obj | None = None
    operation_path: str = ""
    required_resources: list[Obj] = field(default_factory=list)
    required_resources_path: str = ""
    watched_resource: Obj | None = None
    watched_resource_path: str = ""


MODELS: dict[str, type[CompositionTest | OperationTest]] = {
    each.__name__: each for each in (CompositionTest, OperationTest)
}
KINDS = (*MODELS, E2E_KIND)


def spec_of(test: Manifest) -> CompositionTest | OperationTest:
    """`up` passes over what it does not know. Here that fails, since a misspelt field would switch its check off."""
    if (model := MODELS.get(test.obj["kind"])) is None:
        raise test.error(f"kind must be one of {', '.join(KINDS)}.", "kind")
    if test.obj["apiVersion"] != API_VERSION:
        raise test.error(f"apiVersion must be {API_VERSION}.", "apiVersion")
    if unknown := test.obj.keys() - {"apiVersion", "kind", "metadata", "spec", "status"}:
        raise test.error(f"{min(unknown)} is not a field of a test. Does it belong in spec?", min(unknown))
    if not isinstance(given := test.obj.get("spec"), dict):
        raise test.error("spec must be a map.", "spec")
    known = model.__struct_encode_fields__
    if unknown := given.keys() - set(known):
        hint = did_you_mean(min(unknown), known) or f" There are: {', '.join(known)}."
        raise test.error(f"spec.{min(unknown)} is not a field of this kind.{hint}", "spec", min(unknown))
    present = {key: value for key, value in given.items() if value is not None}
    spec: CompositionTest | OperationTest = decode(
        present, model, f"{test.where('spec')}: {test.title}", "spec"
    )
    if spec.context and isinstance(spec.context, list):
        raise test.error(
            "spec.context must be a map from the context's keys to their values.", "spec", "context"
        )
    for index, each in enumerate(spec.assert_resources):
        if not all(each.get(key) and isinstance(each[key], str) for key in ("apiVersion", "kind")):
            at = ("spec", "assertResources", index)
            raise test.error(f"assertResources[{index}] needs an apiVersion and a kind.", *at)
    return spec
