"""The catalog against upstream's index, and against what earlier releases have served."""

import gzip
import json
from pathlib import Path

import pytest

from sailplane.builtin.providers.aws.behaviour.connection_keys import connection_details
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.terraform.catalog import crds
from tests.support.shared import shared_path

PINNED = Path(__file__).with_name("served-fields.txt.gz")
LINKS = {"ref": {"name"}, "selector": {"matchLabels"}, "secretKeyRef": {"key", "name"}, "secretRef": {"name"}}


def every_kind():
    return (kind for service in catalog.services() for kind in catalog.kinds(service))


def sections(kind):
    for version in crds.definition(kind, ())["spec"]["versions"]:
        properties = version["schema"]["openAPIV3Schema"]["properties"]
        yield (
            version["name"],
            properties["spec"]["properties"]["forProvider"],
            properties["status"]["properties"]["atProvider"],
        )


def invalid_patches(tree, schema, path):
    if schema is None:
        yield path
    elif isinstance(tree, list):
        yield from invalid_patches(tree[0], schema.get("items"), f"{path}[]")
    elif isinstance(tree, dict):
        for name, inner in tree.items():
            within = (
                schema.get("additionalProperties") if name == "*" else schema.get("properties", {}).get(name)
            )
            yield from invalid_patches(inner, within, f"{path}.{name}")
    elif tree.startswith("map:"):
        yield from invalid_patches(tree.removeprefix("map:"), schema.get("additionalProperties"), f"{path}.*")
    elif not (
        LINKS[tree] <= schema.get("properties", {}).keys() if tree in LINKS else schema.get("type") == tree
    ):
        yield path


@pytest.mark.parametrize("scope", ["cluster", "namespaced"])
def test_every_field_of_the_index_has_its_shape(scope):
    index = json.loads(shared_path(f"upstream/aws/index/crds-{scope}.json").read_text())
    theirs = {(crd["group"], crd["kind"]): crd for crd in index}
    kinds = [kind for kind in every_kind() if kind.namespaced == (scope == "namespaced")]
    wrong = []
    for kind in kinds:
        ours = {name: schema for name, schema, _ in sections(kind)}
        for version in theirs[kind.group, kind.kind]["versions"]:
            wrong += invalid_patches(
                version["forProvider"], ours[version["name"]], f"{kind.kind}.{kind.group}/{version['name']}"
            )
    assert (len(kinds), wrong) == (1023 + 1, [])


def leaves(schema, path):
    for name, inner in schema.get("properties", {}).items():
        if not name.endswith(("Ref", "Refs", "Selector")):
            yield from leaves(inner, f"{path}.{name}")
    for key, mark in (("items", "[]"), ("additionalProperties", "{}")):
        if key in schema:
            yield from leaves(schema[key], path + mark)
    if schema.get("type") not in ("object", "array"):
        yield f"{path} {schema.get('type')}"


def served_fields():
    for kind in every_kind():
        for version, wanted, seen in sections(kind):
            for section, schema in (("spec", wanted), ("status", seen)):
                yield from leaves(schema, f"{kind.kind}.{kind.group}/{version} {section}")


def test_no_served_field_vanishes_or_changes_its_type():
    assert not set(gzip.decompress(PINNED.read_bytes()).decode().splitlines()) - set(served_fields())


def test_connection_keys_are_numbered_as_upstreams():
    endpoint = [{"address": "a", "port": 1}]
    state = {"cluster_endpoint": endpoint, "shards": [{"nodes": [{"endpoint": endpoint}]}]}
    assert {*connection_details("aws_memorydb_cluster", state)} == {
        f"{name}_{part}"
        for name in ("cluster_endpoint_0", "shard_node_1_1_endpoint")
        for part in ("address", "port")
    }
