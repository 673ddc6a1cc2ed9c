"""Builds the catalog's `Kind` for each of upstream's CRDs."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

from msgspec.structs import replace

from sailplane.errors import SailplaneError
from sailplane.terraform.catalog.rows import Field, Kind, Naming, ReferenceSpec, Row, Version
from sailplane.terraform.plugin.schema import Block, TypeSchema
from scripts.catalog.checkout import Checkout
from scripts.catalog.crds import Crd, CrdVersion
from scripts.catalog.external_names import Call
from scripts.catalog.fields import (
    camel,
    differences,
    fields_of,
    has_singleton_lists,
    with_change,
    with_flags,
    with_observations,
)
from scripts.catalog.naming import naming_of
from scripts.catalog.profile import EXTERNAL_NAME, Corrections, Profile

_ID = "status.atProvider.id"
_EXTRACTORS = {"": EXTERNAL_NAME, "ExternalName()": EXTERNAL_NAME, "ExtractResourceID()": _ID}
_PARAM_PATH = re.compile(r'ExtractParamPath\("(\w+)",\s*(true|false)\)')


class Schemas(Protocol):
    def types(self) -> list[str]: ...
    def resource(self, type_name: str) -> TypeSchema: ...


class KindBuilder:
    def __init__(self, checkout: Checkout, schemas: Schemas, profile: Profile) -> None:
        self._checkout = checkout
        self._schemas = schemas
        self._profile = profile
        self.warnings: set[str] = set()
        """What was left out, and what needs a correction."""

    def served(self, service: str) -> Iterator[tuple[Crd, Crd]]:
        """The cluster-scoped and the namespaced CRD of each kind that can be served, sorted by kind."""
        crds = self._checkout.crds(service)
        for kind in sorted({kind for kind, _ in crds}):
            cluster, namespaced = crds.get((kind, False)), crds.get((kind, True))
            if not (cluster and namespaced):
                self.warnings.add(f"{kind}.{service}: left out, because it exists in only one scope")
                continue
            type_ = self._checkout.terraform_type(cluster)
            if type_ in self._types or (service, kind) in self._profile.native_kinds:
                yield cluster, namespaced
            else:
                reason = f"the plugin has no {type_}" if type_ else "it has no Terraform type"
                self.warnings.add(f"{kind}.{service}: left out, because {reason}")

    def kind(self, crd: Crd, immutable: set[tuple[str, ...]]) -> Kind:
        type_, fixes, marks = self._checkout.terraform_type(crd), self._fixes(crd), self._profile.marks
        fields = with_flags(self._fields(crd, crd.storage), self.block(crd), immutable)
        for path in fixes.sensitive:
            fields = with_change(fields, path, sensitive=True)
        fields = {**self._profile.common_fields, **fields}
        naming, links = self._naming(crd), tuple(self._links(crd, crd.storage))
        short_type = type_.partition("_")[2]
        always_exists = short_type in marks.always_exists
        holds_data = bool(type_) and not always_exists and short_type not in marks.holds_no_data
        no_late_init = frozenset(path for path in fixes.no_late_init if path.partition(".")[0] in fields)
        return Kind(
            kind=crd.kind,
            group=crd.group,
            plural=crd.plural,
            storage=crd.storage.name,
            versions=tuple(self._version(crd, each, fields, links) for each in crd.versions if each.served),
            row=Row(type_, fields, naming or Naming(), no_late_init, holds_data, always_exists),
            links=links,
            namespaced=crd.namespaced,
            naming_is_known=naming is not None,
        )

    def block(self, crd: Crd) -> Block:
        """The plugin's schema of the kind. It is empty if the plugin has none."""
        type_ = self._checkout.terraform_type(crd)
        return self._schemas.resource(type_).block if type_ in self._types else Block()

    @cached_property
    def _types(self) -> set[str]:
        return set(self._schemas.types())

    def _fixes(self, crd: Crd) -> Corrections:
        return self._profile.corrections.get(self._checkout.terraform_type(crd), Corrections())

    def _naming(self, crd: Crd) -> Naming | None:
        if not (type_ := self._checkout.terraform_type(crd)):
            return Naming()
        strategy = self._checkout.external_names.get(type_, Call(""))
        naming = naming_of(strategy, self._fixes(crd), self.block(crd), self._profile)
        if naming is None:
            self.warnings.add(f"{type_}: the rule for its external name is unknown")
        return naming

    def _fields(self, crd: Crd, version: CrdVersion) -> dict[str, Field]:
        block, fixes = self.block(crd), self._fixes(crd)
        as_lists = has_singleton_lists(version, crd, block)
        fields = fields_of(version.parameters, block, as_lists)
        if unknown := sorted({*fixes.attributes, *fixes.generated} - fields.keys()):
            raise SailplaneError(f"a correction names {unknown[0]}, which {crd.kind}.{crd.group} lacks")
        for name, attribute in fixes.attributes.items():
            fields.pop(camel(attribute), None)
            fields[name] = replace(fields[name], terraform=attribute)
        for name, new_name in fixes.renamed.items():
            if name in version.parameters:
                fields[name] = replace(fields[name], terraform=fields.pop(new_name).terraform)
        for name, switch in fixes.generated.items():
            fields[name] = replace(fields[name], generated_if=switch)
        for path in fixes.secret_outputs:
            fields = with_change(fields, path, secret=True)
        for path in () if as_lists else fixes.single_blocks:
            fields = with_change(fields, path, collection="")
        fields |= self._profile.native_kinds.get((crd.service, crd.kind), {})
        return with_observations(fields, version.observations, block)

    def _version(
        self,
        crd: Crd,
        version: CrdVersion,
        stored_fields: dict[str, Field],
        stored_links: tuple[ReferenceSpec, ...],
    ) -> Version:
        reshaped, own = differences(self._fields(crd, version), stored_fields)
        for path, attribute in self._fixes(crd).former_fields.items():
            if path in own:
                own[path] = replace(own[path], terraform=attribute)
        renamed = {new: name for name, new in self._fixes(crd).renamed.items() if new in own}
        stored_refs = {(link.path, link.ref) for link in stored_links}
        links = self._links(crd, version)
        return Version(
            name=version.name,
            deprecated=version.deprecated,
            required=version.required,
            required_to_write=version.required_to_write,
            reshaped=tuple(reshaped),
            own_fields=own,
            renamed=renamed,
            own_links=tuple(link for link in links if (link.path, link.ref) not in stored_refs),
        )

    def _links(self, crd: Crd, version: CrdVersion) -> Iterator[ReferenceSpec]:
        type_, fixes = self._checkout.terraform_type(crd), self._fixes(crd)
        # One link serves all the versions that have the reference, so the newest version's extractor is used.
        extractors = {
            reference.ref_path: reference.extractor
            for each in crd.versions
            for reference in self._checkout.references(crd, each.name)
        }
        for reference in self._checkout.references(crd, version.name):
            if (target := self._checkout.target(crd, reference)) is None:
                self.warnings.add(f"{type_}: {reference.ref_path} is left out, because its target has no CRD")
                continue
            extractor = extractors[reference.ref_path]
            source = fixes.sources.get(reference.ref_path) or self._source(extractor, target)
            if not source:
                self.warnings.add(f"{type_}: {reference.ref_path} has the unknown extractor {extractor}")
            yield ReferenceSpec(
                path=".".join((*reference.parents, reference.field)),
                ref=reference.ref,
                selector=reference.selector,
                api_version=f"{target.group}/{target.storage.name}",
                kind=target.kind,
                source=source,
                prefix=fixes.prefixes.get(reference.ref, ""),
                rewrite=fixes.rewrites.get(reference.ref),
            )

    def _source(self, extractor: str, target: Crd) -> str:
        """The field of `target` that the extractor reads. It is empty for an unknown extractor."""
        if match := _PARAM_PATH.fullmatch(extractor):
            name = camel(match[1])
            is_parameter = match[2] == "false" and name in target.storage.parameters
            return f"spec.forProvider.{name}" if is_parameter else f"status.atProvider.{name}"
        source = {**_EXTRACTORS, **self._profile.extractors}.get(extractor, "")
        attributes = self.block(target).attributes
        # Newer Terraform types have no `id` attribute. Upstream uses the external name as their ID.
        return EXTERNAL_NAME if source == _ID and attributes and "id" not in attributes else source
