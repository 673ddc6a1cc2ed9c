"""Turns the resources that were found into manifests that only observe, with references between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import GVK, Obj, Ref, clone
from sailplane.api.redaction import WITHHELD, without_credentials
from sailplane.builtin.providers.catalog.family import CatalogFamily
from sailplane.formats.fieldpath import format_path
from sailplane.managed.annotations import ACCOUNT, ADOPT, EXTERNAL_NAME
from sailplane.managed.contract import ExternalState, Reference
from sailplane.managed.parameters import masked_paths
from sailplane.terraform.catalog.managed_kind import references_of
from sailplane.terraform.catalog.rows import Kind
from sailplane.workflows.importing.linking import link
from sailplane.workflows.importing.names import Names

_HAS_CREDENTIAL = f"it has a credential. Write that in place of {WITHHELD} before you manage the resource"


@dataclass(frozen=True, slots=True)
class Found:
    gvk: GVK
    references: Sequence[Reference]
    name: str
    """The text from which the object's name is derived."""
    state: ExternalState
    parameters: Obj
    account: str = ""
    """The resource's cloud account, if known. Recorded so that a same-named resource elsewhere is not adopted."""

    @classmethod
    def of_row(
        cls, kind: Kind, family: CatalogFamily, name: str, state: ExternalState, parameters: Obj
    ) -> Self:
        parameters = family.required_on_import(kind, state.at_provider) | parameters
        return cls(GVK(kind.group, kind.storage, kind.kind), references_of(kind), name, state, parameters)


def manifests_of(
    found: Sequence[Found], namespace: str, config: str, skip: Callable[[str], None]
) -> list[Obj]:
    names = Names()
    objects: list[Obj] = []
    for each in found:
        metadata = {
            "name": names.take(each.gvk, each.name),
            **({"namespace": namespace} if namespace else {}),
        }
        spec: Obj = {"managementPolicies": ["Observe"], "forProvider": clone(each.parameters)}
        if config != "default":
            spec["providerConfigRef"] = {"name": config} | (
                {"kind": "ClusterProviderConfig"} if namespace else {}
            )
        # The ADOPT annotation takes effect later, once the user widens managementPolicies beyond Observe.
        annotations = {EXTERNAL_NAME: each.state.external_name, ADOPT: "true"} | (
            {ACCOUNT: each.account} if each.account else {}
        )
        header = {"apiVersion": each.gvk.api_version, "kind": each.gvk.kind}
        objects.append(header | {"metadata": metadata | {"annotations": annotations}, "spec": spec})
    observed = [
        clone(obj) | {"status": {"atProvider": each.state.at_provider}}
        for each, obj in zip(found, objects, strict=True)
    ]
    link(objects, observed, [each.references for each in found])
    for obj in objects:
        obj["spec"]["forProvider"] = without_credentials(obj["spec"]["forProvider"], WITHHELD)
        for at in masked_paths(obj["spec"], ("spec",)):
            skip(f"{format_path(at)} of {Ref.of(obj)}: {_HAS_CREDENTIAL}")
    return objects
