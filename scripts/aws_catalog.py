"""Write the AWS catalog from an index of upstream's API, the pinned plugin's schema and our corrections.

    python scripts/aws_catalog.py INDEX_FOLDER [SERVICE...]

The index says which fields users write, and in what shape. The plugin says what stands behind each, and
what else can be observed. The same inputs always give the same files.
"""

import argparse
import asyncio
import json
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from aws_catalog_fields import Tree, camel, differences, fields_of, holds_blocks_as_lists, subtree

from sailplane.builtin.providers.aws import catalog
from sailplane.builtin.providers.aws.provider import open_plugin
from sailplane.terraform.catalog import Field, Kind, Link, Naming, Row, Version
from sailplane.terraform.schema import Block
from sailplane.terraform.schema_cache import SchemaCache

CORRECTIONS = Path(__file__).with_name("aws_corrections.toml")
EXTERNAL_NAME = "metadata.annotations[crossplane.io/external-name]"

_NAMED_BY_AWS = {
    "IdentifierFromProvider",
    "FormattedIdentifierFromProvider",
    "identifierFromProviderWithDefaultStub",
    "vpcSecurityGroupRule",
}
_ATTRIBUTE_EXTRACTORS = {"ExtractResourceID()": "id", "TerraformID()": "id", "ARNExtractor()": "arn"}
_TEMPLATE_VALUES = {
    "external_name": "name",
    "setup.configuration.region": "region",
    "setup.client_metadata.account_id": "account",
    "setup.client_metadata.partition": "partition",
}

Entry = dict[str, Any]


class Builder:
    def __init__(self, index: Path, schemas: SchemaCache, *, namespaced: bool = False) -> None:
        crds = json.loads((index / f"crds-{'namespaced' if namespaced else 'cluster'}.json").read_text())
        mappings = json.loads((index / "terraform-mapping.json").read_text())
        for crd in crds:
            for version in crd["versions"]:
                _complete(version, crd["group"].partition(".")[0])
        types = set(schemas.types())
        self._schemas = schemas
        self._corrections = tomllib.loads(CORRECTIONS.read_text())
        self._crds = {(crd["group"].partition(".")[0], crd["kind"]): crd for crd in crds}
        self._mappings = {
            (mapping["group"], mapping["kind"]): mapping
            for mapping in mappings
            if mapping["terraformType"] in types
        }

    def lines(self, service: str) -> bytes:
        keys = sorted(key for key in self._mappings.keys() & self._crds.keys() if key[0] == service)
        return b"".join(_line(self._kind(self._crds[key], self._mappings[key])) for key in keys)

    def _kind(self, crd: Entry, mapping: Entry) -> Kind:
        type_ = mapping["terraformType"]
        fixes = self._corrections.get(type_, {})
        block = self._schemas.resource(type_).block
        stored = _storage(crd)
        fields = fields_of(stored["forProvider"], block, holds_blocks_as_lists(stored, crd, block))
        # Older releases of upstream's provider asked for a region even where AWS has none.
        fields.setdefault("region", Field("", "string"))
        naming = Naming(**fixes["naming"]) if "naming" in fixes else _naming(**mapping["externalName"])
        links = tuple(self._links(stored, mapping, fixes))
        row = Row(type_, fields, naming or Naming(), frozenset(fixes.get("no_late_init", ())))
        return Kind(
            kind=crd["kind"],
            group=crd["group"],
            plural=crd["plural"],
            storage=stored["name"],
            versions=tuple(
                self._version(version, crd, mapping, row, links)
                for version in crd["versions"]
                if version["served"]
            ),
            row=row,
            links=links,
            namespaced=crd["scope"] == "Namespaced",
            naming_is_known=naming is not None,
        )

    def _version(
        self, entry: Entry, crd: Entry, mapping: Entry, row: Row, links: tuple[Link, ...]
    ) -> Version:
        block = self._schemas.resource(row.terraform_type).block
        fixes = self._corrections.get(row.terraform_type, {})
        fields = fields_of(entry["forProvider"], block, holds_blocks_as_lists(entry, crd, block))
        reshaped, own = differences(fields, row.fields)
        for path, attribute in fixes.get("former_fields", {}).items():
            if path in own:
                own[path] = msgspec.structs.replace(own[path], terraform=attribute)
        stored_refs = {(link.path, link.ref) for link in links}
        return Version(
            name=entry["name"],
            deprecated=entry["deprecated"],
            required=tuple(entry.get("required", ())),
            required_to_write=tuple(entry.get("requiredByCEL", ())),
            reshaped=tuple(reshaped),
            own_fields=own,
            own_links=tuple(
                link
                for link in self._links(entry, mapping, fixes)
                if (link.path, link.ref) not in stored_refs
            ),
        )

    def _links(self, version: Entry, mapping: Entry, fixes: Entry) -> Iterator[Link]:
        extractors = {entry["ref"]: entry["extractor"] for entry in mapping["references"]}
        for entry in version.get("references", ()):
            *parents, ref = entry["ref"].split(".")
            siblings = subtree(version["forProvider"], parents)
            selectors = (re.sub("Refs?$", "Selector", ref), f"{entry['field']}Selector")
            selector = next((name for name in selectors if name in siblings), "")
            key = (entry["group"], entry["kind"])
            if not selector or entry["field"] not in siblings or key not in self._crds:
                print(f"{mapping['terraformType']}: cannot place {entry['ref']}", file=sys.stderr)
                continue
            source = fixes.get("sources", {}).get(entry["ref"]) or self._source(
                extractors.get(entry["ref"], ""), key
            )
            if not source and version["storage"]:
                print(f"{mapping['terraformType']}: {entry['ref']} has no known source", file=sys.stderr)
            api_version = f"{self._crds[key]['group']}/{_storage(self._crds[key])['name']}"
            path = ".".join([*parents, entry["field"]])
            yield Link(path, ref, selector, api_version, entry["kind"], source)

    def _source(self, extractor: str, target: tuple[str, str]) -> str:
        if extractor == "ExternalName()":
            return EXTERNAL_NAME
        if match := re.fullmatch(r'ExtractParamPath\("(\w+)",\s*(true|false)\)', extractor):
            name = camel(match[1])
            is_parameter = match[2] == "false" and name in _storage(self._crds[target])["forProvider"]
            return f"spec.forProvider.{name}" if is_parameter else f"status.atProvider.{name}"
        attribute = _ATTRIBUTE_EXTRACTORS.get(extractor)
        if attribute == "id" and target in self._mappings and "id" not in self._block_of(target).attributes:
            return EXTERNAL_NAME
        return f"status.atProvider.{attribute}" if attribute else ""

    def _block_of(self, key: tuple[str, str]) -> Block:
        return self._schemas.resource(self._mappings[key]["terraformType"]).block


def _complete(version: Entry, service: str) -> None:
    """Spell out what the index abbreviates: a kind without parameters, and a reference within a service."""
    if version.get("forProvider") == "object":
        version["forProvider"] = {}
    for reference in version.get("references", ()):
        reference["group"] = reference["group"] or service


def _storage(crd: Entry) -> dict[str, Tree]:
    return next(version for version in crd["versions"] if version["storage"])


def _naming(strategy: str, args: list[str]) -> Naming | None:
    """None where the index says too little."""
    if strategy in _NAMED_BY_AWS:
        return Naming()
    if strategy in ("NameAsIdentifier", "frameworkNameAsIdentifier"):
        return Naming("name")
    if strategy == "ParameterAsIdentifier" and len(args) == 1:
        return Naming(args[0])
    if strategy != "TemplatedStringAsIdentifier" or len(args) != 2:
        return None
    argument, template = args
    if not argument:
        return None if ".external_name" in template else Naming()
    import_id = re.sub(
        r"\{\{\s*\.([\w.]+)\s*\}\}",
        lambda match: "{" + _TEMPLATE_VALUES.get(match[1], match[1].removeprefix("parameters.")) + "}",
        template,
    )
    return Naming(argument, import_id) if re.fullmatch(r"([^{}]|\{\w+\})*", import_id) else None


def _line(kind: Kind) -> bytes:
    return msgspec.json.encode(kind, order="deterministic") + b"\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the AWS catalog.")
    parser.add_argument("index", type=Path, help="the folder that holds terraform-mapping.json")
    parser.add_argument("services", nargs="*", help="by default, those that the catalog has now")
    parser.add_argument("--namespaced", action="store_true", help="write the namespaced kinds")
    parser.add_argument("--schemas", type=Path, help="a schema cache to use instead of the pinned plugin's")
    parser.add_argument("--output", type=Path, default=catalog.FOLDER)
    options = parser.parse_args()
    schemas = SchemaCache(options.schemas) if options.schemas else asyncio.run(open_plugin())[1]
    builder = Builder(options.index, schemas, namespaced=options.namespaced)
    for service in options.services or catalog.services():
        name = f"{service}.m" if options.namespaced else service
        (options.output / f"{name}.jsonl").write_bytes(builder.lines(service))


if __name__ == "__main__":
    main()
