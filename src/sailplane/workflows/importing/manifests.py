"""Turns the resources that were found into manifests that only observe, with references between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import GVK, Obj, Ref, clone
from sailplane.api.redaction import WITHHELD, without_credentials
from sailplane.builtin.providers.catalog.family import CatalogFamily
from sailplane.formats.fieldpath import format_path
from sailplane.managed.annotations import ACCOUNT, ADOPT, EXTERNAL_NAME
from sailplane.managed.contract import ExternalState, Reference
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import masked_paths
from sailplane.managed.references.targets import source_value
from sailplane.terraform.catalog.managed_kind import references_of
from sailplane.terraform.catalog.rows import Kind

_LONGEST_NAME = 58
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
    taken: set[tuple[object, str]] = set()
    objects: list[Obj] = []
    for each in found:
        stem = (
            re.sub(r"[^a-z0-9]+", "-", each.name.lower())[-_LONGEST_NAME:].strip("-") or each.gvk.kind.lower()
        )
        candidates = (stem, *(f"{stem}-{n}" for n in range(2, len(found) + 2)))
        name = next(name for name in candidates if (each.gvk, name) not in taken)
        taken.add((each.gvk, name))
        metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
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
    _link(found, objects)
    for obj in objects:
        obj["spec"]["forProvider"] = without_credentials(obj["spec"]["forProvider"], WITHHELD)
        for at in masked_paths(obj["spec"], ("spec",)):
            skip(f"{format_path(at)} of {Ref.of(obj)}: {_HAS_CREDENTIAL}")
    return objects


def _link(found: Sequence[Found], objects: list[Obj]) -> None:
    """Replace IDs of other imported resources with references, unless that forms a cycle, which could never resolve."""
    seen = [
        clone(obj) | {"status": {"atProvider": each.state.at_provider}}
        for each, obj in zip(found, objects, strict=True)
    ]
    of_kind, needs = defaultdict(list), defaultdict[int, set[int]](set)
    for index, each in enumerate(found):
        of_kind[each.gvk].append(index)

    def leads_to(start: int, goal: int) -> bool:
        reached, pending = {start}, [start]
        while pending:
            pending += (new := needs[pending.pop()] - reached)
            reached |= new
        return goal in reached

    for index, each in enumerate(found):
        for reference in each.references:
            for _, block in blocks_at(objects[index]["spec"]["forProvider"], reference.parent):
                targets = [
                    [at for at in of_kind[reference.target] if source_value(seen[at], reference) == value]
                    for value in listed(block.get(reference.value_field))
                ]
                if targets and all(len(at) == 1 and not leads_to(at[0], index) for at in targets):
                    names = [{"name": objects[at]["metadata"]["name"]} for (at,) in targets]
                    needs[index] |= {at for (at,) in targets}
                    del block[reference.value_field]
                    block[reference.ref_field] = names if reference.many else names[0]
