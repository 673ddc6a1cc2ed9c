"""Each generated catalog against the index of upstream's API."""

import json
from functools import reduce

import pytest

from sailplane.terraform.catalog.managed_kind import unsupported_problems
from tests.support.catalogs import CATALOGS, every_kind, sections
from tests.support.shared import shared_path

KINDS = {"aws": 1023 + 1, "gcp": 406, "azure": 767, "azuread": 38}
LINKS = {"ref": {"name"}, "selector": {"matchLabels"}, "secretKeyRef": {"key", "name"}, "secretRef": {"name"}}
# The plugin lacks these by name, but Sailplane maps them, acts on them itself, or needs them only as merge keys.
SERVED_GAPS = ("instance", "autoGeneratePassword", "index")


def index(family, name):
    return json.loads(shared_path(f"upstream/{family}/index/{name}.json").read_text())


def upstream_versions(family, scope):
    """By group and kind, upstream's served versions. Those of GCP include the ones that its v3 has dropped."""
    former = index("gcp", "crds-cluster-v2.6.0") if (family, scope) == ("gcp", "cluster") else []
    found = {}
    for crd in (*former, *index(family, f"crds-{scope}")):
        served = {each["name"]: each for each in crd["versions"] if each["served"]}
        found.setdefault((crd["group"], crd["kind"]), {}).update(served)
    return found


def misshapen(tree, schema, path):
    if schema is None:
        yield path
    elif isinstance(tree, list):
        yield from misshapen(tree[0], schema.get("items"), f"{path}[]")
    elif isinstance(tree, dict):
        for name, inner in tree.items():
            within = (
                schema.get("additionalProperties") if name == "*" else schema.get("properties", {}).get(name)
            )
            yield from misshapen(inner, within, f"{path}.{name}")
    elif tree.startswith("map:"):
        yield from misshapen(tree.removeprefix("map:"), schema.get("additionalProperties"), f"{path}.*")
    elif not (
        LINKS[tree] <= schema.get("properties", {}).keys() if tree in LINKS else schema.get("type") == tree
    ):
        yield path


def wrong_references(kind, version, theirs):
    # One link serves every version that has the reference, so the storage version's target counts.
    stored = {each["ref"].replace("[]", ""): each for each in theirs[kind.storage].get("references", ())}
    ours = {}
    for link in (*kind.links, *version.own_links):
        *parents, field = link.path.split(".")
        target = link.api_version.partition(".")[0], link.kind
        ours[".".join([*parents, link.ref])] = (field, *target, bool(link.source))
    for own in theirs[version.name].get("references", ()):
        each = stored.get(own["ref"].replace("[]", ""), own)
        service = each["group"] or kind.group.partition(".")[0]
        wanted = (each["field"].lower(), service, each["kind"], True)
        field, *rest = ours.get(each["ref"].replace("[]", ""), ("",))
        if (field.lower(), *rest) != wanted:
            yield f"{each['ref']} is {field, *rest}, not {wanted}"


@pytest.mark.parametrize("scope", ["cluster", "namespaced"])
@pytest.mark.parametrize("family", CATALOGS)
def test_every_version_has_upstreams_fields_references_and_requirements(family, scope):
    upstream = upstream_versions(family, scope)
    kinds = [kind for kind in every_kind(CATALOGS[family]) if kind.namespaced == (scope == "namespaced")]
    wrong = []
    for kind in kinds:
        theirs = upstream[kind.group, kind.kind]
        assert {each.name for each in kind.versions} == theirs.keys(), kind.kind
        assert kind.naming_is_known or family == "aws", kind.kind
        for name, schema, _ in sections(kind):
            version, where = kind.version(name), f"{kind.kind}.{kind.group}/{name}"
            wrong += misshapen(theirs[name]["forProvider"], schema, where)
            wrong += (f"{where}: {each}" for each in wrong_references(kind, version, theirs))
            required = [{*schema.get("required", ())}, {*version.required_to_write}]
            if required != [{*theirs[name].get(key, ())} for key in ("required", "requiredByCEL")]:
                wrong.append(f"{where} requires {required}")
    assert (len(kinds), wrong) == (KINDS[family], [])


def without_attribute(fields, prefix=""):
    for name, field in fields.items():
        if field.terraform:
            yield from without_attribute(field.fields, f"{prefix}{name}.")
        elif field.settable:
            yield prefix + name


@pytest.mark.parametrize("family", ["gcp", "azure", "azuread"])
def test_only_the_known_gaps_lack_an_attribute_and_each_is_refused(family):
    def refused(paths):
        return {path for path in paths if path.rpartition(".")[2] not in SERVED_GAPS}

    gaps = index(family, "plugin-gaps")["fieldsMissing"]
    for kind in every_kind(CATALOGS[family]):
        paths = refused(without_attribute(kind.row.fields))
        assert paths == refused(gaps.get(kind.row.terraform_type, ())), kind.kind
        for path in paths:
            parameters = reduce(lambda value, name: {name: value}, reversed(path.split(".")), "set")
            (problem,) = unsupported_problems({"metadata": {}, "spec": {"forProvider": parameters}}, kind)
            assert problem.startswith(f"spec.forProvider.{path} is not supported: the plugin")


def shows(fields, attributes):
    """Whether the status may show the attribute at this path."""
    first, *rest = attributes
    found = [each for each in fields.values() if each.terraform == first and not each.secret]
    return any(shows(each.fields, rest) if rest else not each.sensitive for each in found)


@pytest.mark.parametrize("family", ["gcp", "azure", "azuread"])
def test_what_upstream_keeps_secret_is_not_in_the_status(family):
    secrets = {
        each["terraformType"]: each.get("sensitive", ()) for each in index(family, "terraform-mapping")
    }
    rows = {kind.row.terraform_type: kind.row for kind in every_kind(CATALOGS[family])}
    assert [
        f"{type_}: {path}"
        for type_, row in rows.items()
        for path in secrets[type_]
        if shows(row.fields, path.replace("[*]", "").split("."))
    ] == []
