"""Reads Google's discovery documents, and finds the method that a request calls."""

import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import msgspec

from sailplane.local.emulator.gcp import names
from sailplane.local.emulator.gcp.errors import not_emulated
from sailplane.local.emulator.gcp.facts import ApiFacts, api_facts, api_names


class Schema(msgspec.Struct):
    """A message, or one of its fields. The descriptions, which are most of a document, are never decoded."""

    id: str = ""
    type: str = ""
    format: str = ""
    ref: str = msgspec.field(name="$ref", default="")
    properties: dict[str, "Schema"] = {}
    values: "Schema | None" = msgspec.field(name="additionalProperties", default=None)
    items: "Schema | None" = None
    enum: list[str] = []
    default: str = ""
    read_only: bool = msgspec.field(name="readOnly", default=False)
    location: str = ""


class Method(msgspec.Struct, rename="camel"):
    id: str
    http_method: str
    path: str
    flat_path: str = ""
    parameters: dict[str, Schema] = {}
    request: Schema | None = None
    response: Schema | None = None

    @property
    def verb(self) -> str:
        return self.id.rpartition(".")[2]

    @property
    def collection(self) -> str:
        """Such as `projects.locations.keyRings`."""
        return self.id.partition(".")[2].rpartition(".")[0]


class _Resource(msgspec.Struct, rename="camel"):
    methods: dict[str, Method] = {}
    resources: dict[str, "_Resource"] = {}
    schemas: dict[str, Schema] = {}
    service_path: str = ""

    def all_methods(self) -> Iterator[Method]:
        yield from self.methods.values()
        for resource in self.resources.values():
            yield from resource.all_methods()


@dataclass(slots=True)
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    methods: dict[tuple[str, str], Method] = field(default_factory=dict)
    """By the HTTP method, and the custom verb after the colon."""

    def find(self, segments: list[str], key: tuple[str, str]) -> Method | None:
        if not segments:
            return self.methods.get(key)
        children = filter(None, map(self.children.get, (segments[0], "*")))
        return next(filter(None, (child.find(segments[1:], key) for child in children)), None)


class Api:
    """One version of one API."""

    def __init__(self, name: str, version: str) -> None:
        self.name, self.version = name, version
        self.facts: ApiFacts = api_facts(name)
        document = msgspec.json.decode((_documents() / f"{name}.{version}.json").read_bytes(), type=_Resource)
        self.schemas = document.schemas
        self.methods = {(each.collection, each.verb): each for each in document.all_methods()}
        self._routes = _Node()
        for method in self.methods.values():
            path, _, verb = (document.service_path + (method.flat_path or method.path)).partition(":")
            node = self._routes
            for segment in path.split("/"):
                node = node.children.setdefault("*" if "{" in segment else segment, _Node())
            node.methods[method.http_method, verb] = method

    def resolve(self, schema: Schema) -> Schema:
        return self.schemas[schema.ref] if schema.ref else schema

    def route(self, http_method: str, path: str) -> tuple[Method, str] | None:
        """The method, and the ID of the resource or the collection that the path names."""
        path = path.strip("/").removeprefix("upload/")
        head, colon, verb = path.rpartition(":")
        for candidate, custom in [(head, verb)] * bool(colon) + [(path, "")]:
            segments = [unquote(segment) for segment in candidate.split("/")]
            if self.version in segments and (method := self._routes.find(segments, (http_method, custom))):
                named = segments[segments.index(self.version) + 1 :]
                is_name = (method.flat_path or method.path).endswith("}")
                if not is_name and method.verb.lower() in (word := named[-1].lower(), f"get{word}"):
                    named.pop()  # Some APIs put a custom verb after a slash.
                return method, "/".join([self.name, *map(names.escaped, named)])
        return None

    def could_have(self, path: str) -> bool:
        """Whether what follows the version begins as some route does. A newer API may have more beneath that."""
        segments, node = path.strip("/").removeprefix("upload/").split("/"), self._routes
        for segment in segments[: segments.index(self.version) + 2]:
            if not (child := node.children.get(segment.partition(":")[0]) or node.children.get("*")):
                return False
            node = child
        return True

    def is_operation(self, schema: Schema | None) -> bool:
        return schema is not None and schema.ref.endswith("Operation")


@cache
def load(name: str, version: str = "") -> Api:
    return Api(name, version) if version else load(name, api_facts(name).versions[0])


def api_of(host: str, path: str) -> Api:
    segments = path.strip("/").split("/")
    name = segments[0] if host == "www.googleapis.com" else host.removesuffix(".googleapis.com")
    if name not in api_names() or not host.endswith(".googleapis.com"):
        raise not_emulated(f"the API at {host}")
    version = next((each for each in api_facts(name).versions if each in segments[:3]), None)
    if version is None:
        raise not_emulated(f"{host}/{'/'.join(segments[:2])}")
    return load(name, version)


def _documents() -> Path:
    """The client library is only located, since importing it would cost more than all the rest."""
    spec = importlib.util.find_spec("googleapiclient")
    if spec is None or spec.origin is None:
        raise not_emulated("anything without Google's discovery documents, which the extra `emulate-gcp` has")
    return Path(spec.origin).parent / "discovery_cache" / "documents"


def message_field(schema: Schema, of: Schema) -> str | None:
    """The field of `schema` that holds one message of the type `of`."""
    return next((name for name, each in schema.properties.items() if each.ref == of.id), None)
