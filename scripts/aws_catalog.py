"""Write the AWS catalog from an index of upstream's API, the pinned plugin's schema and our corrections.

    python scripts/aws_catalog.py INDEX_FOLDER [SERVICE...]

The index says which fields users write, and in what shape. The plugin says what stands behind each, and
what else can be observed. The same inputs always give the same files.
"""

import argparse
import asyncio
import json
import re
import socket
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from aws_catalog_fields import Tree, camel, differences, fields_of, holds_blocks_as_lists, marked, subtree
from aws_catalog_naming import fits, naming_rule
from aws_catalog_probe import Prober

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.table import catalog_provider
from sailplane.terraform.catalog.rows import Field, Kind, Link, Naming, Row, Version
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.schema_cache import SchemaCache

CORRECTIONS = Path(__file__).with_name("aws_corrections.toml")
MARKS = Path(__file__).with_name("aws_marks.toml")
EXTERNAL_NAME = "metadata.annotations[crossplane.io/external-name]"

# The one kind that has nothing in Terraform behind it.
_CLUSTER_AUTH = {
    "group": "eks",
    "kind": "ClusterAuth",
    "terraformType": "",
    "externalName": {"strategy": "IdentifierFromProvider", "args": []},
    "references": [{"ref": "clusterNameRef", "extractor": "ExternalName()"}],
}
_ATTRIBUTE_EXTRACTORS = {"ExtractResourceID()": "id", "TerraformID()": "id", "ARNExtractor()": "arn"}

Entry = dict[str, Any]


class Builder:
    """Makes the kinds of one scope."""

    def __init__(self, index: Path, schemas: SchemaCache, scope: str) -> None:
        crds = json.loads((index / f"crds-{scope}.json").read_text())
        for crd in crds:
            for version in crd["versions"]:
                _complete(version, crd["group"].partition(".")[0])
        types = set(schemas.types())
        self._schemas = schemas
        self._corrections = tomllib.loads(CORRECTIONS.read_text())
        self._marks = tomllib.loads(MARKS.read_text())
        self._crds = {(crd["group"].partition(".")[0], crd["kind"]): crd for crd in crds}
        self.mappings = {
            (mapping["group"], mapping["kind"]): mapping
            for mapping in [*json.loads((index / "terraform-mapping.json").read_text()), _CLUSTER_AUTH]
            if mapping["terraformType"] in types or mapping is _CLUSTER_AUTH
        }

    def kind(self, key: tuple[str, str], immutable: set[tuple[str, ...]]) -> Kind:
        crd, mapping = self._crds[key], self.mappings[key]
        type_, block, stored = mapping["terraformType"], self._block_of(key), _storage(crd)
        fixes = self._corrections.get(type_, {})
        fields = marked(self._fields(stored, crd, mapping), block, immutable)
        # Older releases of upstream's provider asked for a region even where AWS has none.
        fields.setdefault("region", Field("", "string"))
        naming = Naming(**fixes["naming"]) if "naming" in fixes else naming_rule(**mapping["externalName"])
        if naming:
            more = {name: tuple(fixes[name]) for name in ("occupant", "content", "identity") if name in fixes}
            naming = msgspec.structs.replace(naming, **more)
        if type_ and not (naming and fits(naming, block)):
            print(f"{type_}: the rule for its external name is unknown", file=sys.stderr)
            naming = None
        links = tuple(self._links(stored, mapping, fixes))
        always_exists = type_.removeprefix("aws_") in self._marks["always_exists"]
        is_empty = always_exists or not type_ or type_.removeprefix("aws_") in self._marks["holds_no_data"]
        no_late_init = frozenset(fixes.get("no_late_init", ())) & fields.keys()
        row = Row(type_, fields, naming or Naming(), no_late_init, not is_empty, always_exists)
        served = [version for version in crd["versions"] if version["served"]]
        return Kind(
            kind=crd["kind"],
            group=crd["group"],
            plural=crd["plural"],
            storage=stored["name"],
            versions=tuple(self._version(version, crd, mapping, row, links) for version in served),
            row=row,
            links=links,
            namespaced=crd["scope"] == "Namespaced",
            naming_is_known=naming is not None,
        )

    def _fields(self, version: Entry, crd: Entry, mapping: Entry) -> dict[str, Field]:
        block = self._block_of((mapping["group"], mapping["kind"]))
        fixes = self._corrections.get(mapping["terraformType"], {})
        fields = fields_of(version["forProvider"], block, holds_blocks_as_lists(version, crd, block))
        for name, attribute in fixes.get("attributes", {}).items():
            fields.pop(camel(attribute), None)
            fields[name] = msgspec.structs.replace(fields[name], terraform=attribute)
        for name, switch in fixes.get("generated", {}).items():
            fields[name] = msgspec.structs.replace(fields[name], generated_if=switch)
        if mapping is _CLUSTER_AUTH:
            fields["lastRefreshTime"] = Field("last_refresh_time", "string", settable=False)
        return fields

    def _version(
        self, entry: Entry, crd: Entry, mapping: Entry, row: Row, links: tuple[Link, ...]
    ) -> Version:
        fixes = self._corrections.get(row.terraform_type, {})
        fields = self._fields(entry, crd, mapping)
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
                extractors.get(entry["ref"]) or "ambiguous", entry["field"], key
            )
            if not source and version["storage"]:
                print(f"{mapping['terraformType']}: {entry['ref']} has no known source", file=sys.stderr)
            api_version = f"{self._crds[key]['group']}/{_storage(self._crds[key])['name']}"
            path = ".".join([*parents, entry["field"]])
            yield Link(
                path,
                ref,
                selector,
                api_version,
                entry["kind"],
                source,
                fixes.get("prefixes", {}).get(ref, ""),
            )

    def _source(self, extractor: str, field: str, target: tuple[str, str]) -> str:
        if extractor == "ambiguous" and (ending := re.search(r"(Arn|Id)s?$", field)):
            extractor = "ARNExtractor()" if ending[1] == "Arn" else "ExternalName()"
        if extractor.startswith("ExternalName"):
            return EXTERNAL_NAME
        if match := re.fullmatch(r'ExtractParamPath\("(\w+)",\s*(true|false)\)', extractor):
            name = camel(match[1])
            is_parameter = match[2] == "false" and name in _storage(self._crds[target])["forProvider"]
            return f"spec.forProvider.{name}" if is_parameter else f"status.atProvider.{name}"
        attribute = _ATTRIBUTE_EXTRACTORS.get(extractor)
        if attribute == "id" and target in self.mappings and "id" not in self._block_of(target).attributes:
            return EXTERNAL_NAME
        return f"status.atProvider.{attribute}" if attribute else ""

    def _block_of(self, key: tuple[str, str]) -> Block:
        type_ = self.mappings[key]["terraformType"]
        return self._schemas.resource(type_).block if type_ else Block()


def _complete(version: Entry, service: str) -> None:
    """Spell out what the index abbreviates: a kind without parameters, and a reference within a service."""
    if version.get("forProvider") == "object":
        version["forProvider"] = {}
    for reference in version.get("references", ()):
        reference["group"] = reference["group"] or service


def _storage(crd: Entry) -> dict[str, Tree]:
    return next(version for version in crd["versions"] if version["storage"])


def _lines(cluster: Kind, namespaced: Kind) -> bytes:
    """The second line has only what differs from the first."""
    first, second = (msgspec.to_builtins(kind, order="deterministic") for kind in (cluster, namespaced))
    own = {key: value for key, value in second.items() if key == "kind" or first.get(key) != value}
    return b"".join(msgspec.json.encode(each) + b"\n" for each in (first, own))


async def write_catalog(index: Path, services: list[str], closed_port: int) -> None:
    executable, schemas = await catalog_provider("aws").program()
    prober = Prober(executable, schemas, closed_port)
    cluster, namespaced = (Builder(index, schemas, scope) for scope in ("cluster", "namespaced"))
    for service in services or sorted({service for service, _ in cluster.mappings}):
        lines = []
        for key in sorted(key for key in cluster.mappings if key[0] == service):
            type_ = cluster.mappings[key]["terraformType"]
            immutable = await prober.immutable_paths(type_) if type_ else set()
            lines.append(_lines(cluster.kind(key, immutable), namespaced.kind(key, immutable)))
        (catalog.folder / f"{service}.jsonl").write_bytes(b"".join(lines))
    await prober.pool.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the AWS catalog.")
    parser.add_argument("index", type=Path, help="the folder that holds terraform-mapping.json")
    parser.add_argument("services", nargs="*", help="by default, all")
    options = parser.parse_args()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        asyncio.run(write_catalog(options.index, options.services, closed.getsockname()[1]))


if __name__ == "__main__":
    main()
