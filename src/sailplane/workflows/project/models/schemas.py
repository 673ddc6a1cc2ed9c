"""The schemas that models are generated from: those of the project's kinds, and of the kinds of its tests."""

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sailplane.api.objects import Obj, dig
from sailplane.api.schemas.crds import HEADER
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN
from sailplane.builtin.table import image_for_group
from sailplane.formats.text import did_you_mean
from sailplane.terraform.catalog.conversion import MERGE_KEY
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.imports import Place
from sailplane.workflows.project.models.test_kinds import TEST_CRDS, TEST_GROUP
from sailplane.workflows.schemas import kubernetes

GroupPath = Callable[[str], tuple[str, ...]]
"""Gives the folders of an API group in one language's models."""

_GROUP = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")


@dataclass(frozen=True, slots=True)
class Kind:
    """One version of a kind. Its three names are safe in a path and in a comment."""

    group: str
    version: str
    name: str
    schema: Obj

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}"

    @property
    def definition(self) -> str:
        """Its name in an API server's OpenAPI documents."""
        return ".".join((*reversed(self.group.split(".")), self.version, self.name))

    def as_published(self) -> Obj:
        """The schema as an API server publishes it, from which upstream generates all models but KCL's."""
        return _rewritten(self.with_header(native.reference(f"{native.META}.ObjectMeta")), _as_published)

    def list_schema(self, item: Obj) -> Obj:
        fields = {
            "items": {"type": "array", "items": item},
            "metadata": native.reference(f"{native.META}.ListMeta"),
        }
        return {"type": "object", "properties": HEADER | fields, "required": ["items"]}

    def with_header(self, metadata: Obj) -> Obj:
        """The schema, with `apiVersion` and `kind` fixed to the kind's own, and `metadata` in place of its own."""
        header = {
            "apiVersion": {"type": "string", "enum": [self.api_version], "default": self.api_version},
            "kind": {"type": "string", "enum": [self.name], "default": self.name},
            "metadata": metadata,
        }
        return self.schema | {"type": "object", "properties": dict(properties_of(self.schema)) | header}


class Schemas:
    """The project's kinds, as the generators read them."""

    def __init__(self, kinds: ProjectKinds) -> None:
        self._kinds = kinds
        self.is_upbound = kinds.project.is_upbound

    async def groups(self) -> list[str]:
        """Every group that has CRDs. Kubernetes' own kinds are generated from its named definitions instead."""
        return _with_crds(await self._kinds.groups())

    async def groups_at(self, path_of: GroupPath, *paths: tuple[str, ...]) -> list[str]:
        """The groups whose models lie at one of the paths. Two may share one, since a path does not keep dashes."""
        if path_of(TEST_GROUP) in paths:
            return [TEST_GROUP]

        def is_there(group: str) -> bool:
            return path_of(group) in paths

        return [each for each in _with_crds(await self._kinds.groups(is_there)) if is_there(each)]

    async def require_groups(self, path: tuple[str, ...], path_of: GroupPath, place: Place) -> list[str]:
        if found := await self.groups_at(path_of, path):
            return found
        group = _likely_group(path, path_of)
        known = {
            each: f"{each}, whose models are in {'/'.join(path_of(each))}" for each in await self.groups()
        }
        # A group that a known package serves is no misspelling, however like another it is.
        close = [] if image_for_group(group) else difflib.get_close_matches(group, known, n=1, cutoff=0.8)
        spelling = f" Did you mean {known[close[0]]}?" if close else ""
        raise place.error(
            f"there are no models of {group}, since neither the project nor a dependency defines that API group."
            f"{spelling} {self._kinds.hint(group)}"
        )

    async def names(self, group: str) -> list[str]:
        if group == TEST_GROUP:
            return sorted(TEST_CRDS)
        return sorted(filter(_NAME.fullmatch, await self._kinds.kinds(group)))

    async def versions(self, group: str, name: str) -> dict[str, Kind]:
        crd = TEST_CRDS[name] if group == TEST_GROUP else await self._kinds.crd(group, name)
        return {
            each["name"]: Kind(
                group,
                each["name"],
                name,
                _rewritten(dig(each, "schema", "openAPIV3Schema") or {}, _without_own_defaults),
            )
            for each in dig(crd, "spec", "versions") or ()
            if _NAME.fullmatch(each["name"])
        }

    async def all_kinds(self, group: str) -> list[Kind]:
        return [
            kind for name in await self.names(group) for kind in (await self.versions(group, name)).values()
        ]

    async def fetch_missing(self) -> bool:
        """Fetch the dependencies that are not in the cache, since any may add a kind to a known group."""
        return await self._kinds.fetch_missing()

    async def why_missing(self, groups: list[str], version: str, name: str) -> str:
        """Explain that the groups have no such kind in that version. `name` may be in lower case.

        It raises if a dependency could not be fetched, since that is then the likelier cause.
        """
        self._kinds.raise_failures()
        known = {each: group for group in groups for each in await self.names(group)}
        if kind := next((each for each in known if each.lower() == name.lower()), ""):
            versions = await self.versions(known[kind], kind)
            if version not in versions:
                return (
                    f"{kind}.{known[kind]} has no version {version}. Import {' or '.join(sorted(versions))}"
                )
        return (
            f"{groups[0]}/{version} has no model {name}.{did_you_mean(name, known)} If another package defines "
            "it, add that with `sailplane dependency add PACKAGE`"
        )


def _rewritten(schema: Obj, change: Callable[[Obj], None]) -> Obj:
    """A copy of a schema, in which `change` has had its way with each schema, the innermost first."""
    schema = dict(schema)
    if properties := {key: _rewritten(each, change) for key, each in properties_of(schema)}:
        schema["properties"] = properties
    for key in ("items", "additionalProperties"):
        if inner := subschema(schema, key):
            schema[key] = _rewritten(inner, change)
    change(schema)
    return schema


def _has_merge_key(schema: Obj) -> bool:
    is_keyed = schema.get("x-kubernetes-list-map-keys") == [MERGE_KEY]
    return is_keyed and dig(schema, "items", "properties", MERGE_KEY, "enum") == ["0"]


def _without_own_defaults(schema: Obj) -> None:
    """Drop the defaults that only a built-in provider's CRDs have. A function's results must suit upstream's too."""
    if _has_merge_key(schema):
        schema["items"]["properties"][MERGE_KEY].pop("default", None)
    if dig(schema, "properties", "status", "default", "atProvider") is not None:
        del schema["properties"]["status"]["default"]


def _as_published(schema: Obj) -> None:
    # The merge key would make classes differ that upstream's models have as one, and so change their names.
    if _has_merge_key(schema):
        del schema["items"]["properties"][MERGE_KEY]
    if schema.get("x-kubernetes-int-or-string") and not schema.get("allOf"):
        schema.setdefault("anyOf", [{"type": "integer"}, {"type": "string"}])
    if not schema.pop("x-kubernetes-embedded-resource", None):
        return
    if schema.get(PRESERVE_UNKNOWN):
        schema |= {"type": "object", "additionalProperties": True}
    else:
        metadata = {"metadata": native.reference(f"{native.META}.ObjectMeta")}
        schema["properties"] = dict(properties_of(schema)) | HEADER | metadata
        schema["required"] = [*required_of(schema), "apiVersion", "kind"]


def _with_crds(groups: set[str]) -> list[str]:
    return sorted(each for each in (groups | {TEST_GROUP}) - kubernetes.groups() if _GROUP.fullmatch(each))


def _likely_group(path: tuple[str, ...], path_of: GroupPath) -> str:
    """The group that an import means. KCL's paths join the label `m` of namespaced kinds to the one before it."""
    group = ".".join(reversed(path))
    namespaced = re.sub(r"m(\.[^.]+\.[^.]+)$", r".m\1", group)
    return namespaced if path_of(namespaced) == path and image_for_group(namespaced) else group


def properties_of(schema: Obj) -> Iterator[tuple[str, Obj]]:
    """A schema's fields in the order of their names, which is the order in which upstream's generators name types."""
    properties = schema.get("properties")
    if isinstance(properties, dict):
        yield from ((str(name), subschema(properties, name) or {}) for name in sorted(properties, key=str))


def subschema(schema: Obj, key: str) -> Obj | None:
    """The schema under a key such as `items`, or None if there is anything else, such as `true`."""
    found = schema.get(key)
    return found if isinstance(found, dict) else None


def required_of(schema: Obj) -> list[str]:
    found = schema.get("required")
    return found if isinstance(found, list) else []


def number(schema: Obj, key: str) -> int | float | None:
    """A limit such as `maximum`. Anything but a finite number counts as absent, so that it cannot become code."""
    found = schema.get(key)
    if isinstance(found, bool) or not isinstance(found, int | float) or not abs(found) < float("inf"):
        return None
    return int(found) if found == int(found) and abs(found) < 2**63 else found


def description_of(schema: Obj) -> list[str]:
    """The lines of a schema's description, without the characters that no source file may hold."""
    text = schema.get("description")
    lines = text.strip().splitlines() if isinstance(text, str) else []
    return [
        line.rstrip() if line.isprintable() else "".join(c if c.isprintable() else " " for c in line).rstrip()
        for line in lines
    ]
