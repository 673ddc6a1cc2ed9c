"""What a Crossplane package holds: one object that describes it, and the objects that it installs."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from sailplane.api.kinds import CONFIGURATION, FUNCTION, PROVIDER
from sailplane.api.objects import CRD, GVK, Obj, dig, name_of
from sailplane.api.packages import Dependency
from sailplane.errors import SailplaneError
from sailplane.formats.images import is_digest, parse_image
from sailplane.formats.versions import parse_range
from sailplane.formats.yaml import YamlError, read_documents
from sailplane.oci.manifests import Descriptor

META_FILE = "crossplane.yaml"
STREAM_FILE = "package.yaml"
EXAMPLES_FILE = ".up/examples.yaml"
META_GROUP = "meta.pkg.crossplane.io"
LAYER_ROLE = "io.crossplane.xpkg"
BASE = "base"
MAX_STREAM = 200 * 2**20
_MAX_OBJECTS = 10_000
_MAX_DEPENDENCIES = 500

_EXTENSIONS, _ADMISSION = "apiextensions.crossplane.io", "admissionregistration.k8s.io"
_ALLOWED_KINDS = {
    PROVIDER.kind: (
        str(CRD),
        f"ManagedResourceDefinition.{_EXTENSIONS}",
        f"ValidatingWebhookConfiguration.{_ADMISSION}",
        f"MutatingWebhookConfiguration.{_ADMISSION}",
    ),
    FUNCTION.kind: (str(CRD),),
    CONFIGURATION.kind: (
        f"CompositeResourceDefinition.{_EXTENSIONS}",
        f"Composition.{_EXTENSIONS}",
        f"ManagedResourceActivationPolicy.{_EXTENSIONS}",
        *(f"{kind}Operation.ops.crossplane.io" for kind in ("", "Cron", "Watch")),
    ),
}
_SEPARATOR = re.compile(rb"^---[ \t]*\r?$", re.MULTILINE)


class _DependsOn(msgspec.Struct):
    version: str
    provider: str = ""
    configuration: str = ""
    function: str = ""
    kind: str = ""
    package: str = ""


class _Crossplane(msgspec.Struct):
    version: str = ""


class _Controller(msgspec.Struct, rename="camel"):
    image: str | None = None
    permission_requests: list[Obj] | None = None


class _Spec(msgspec.Struct, rename="camel"):
    crossplane: _Crossplane | None = None
    depends_on: list[_DependsOn] | None = None
    capabilities: list[str] | None = None
    controller: _Controller | None = None
    image: str | None = None


class _Metadata(msgspec.Struct):
    name: str
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class _Meta(msgspec.Struct):
    metadata: _Metadata
    spec: _Spec | None = None


class _Names(msgspec.Struct):
    kind: str
    plural: str
    categories: list[str] = []


class _Version(msgspec.Struct):
    name: str
    served: bool = False
    storage: bool = False


class _DefinitionSpec(msgspec.Struct):
    group: str
    names: _Names
    scope: str
    versions: list[_Version]


class _Definition(msgspec.Struct):
    spec: _DefinitionSpec


class _Object(msgspec.Struct):
    metadata: _Metadata
    webhooks: list[Obj] | None = None


@dataclass(frozen=True, slots=True)
class Meta:
    kind: str
    name: str
    labels: dict[str, str]
    crossplane: str
    """The range of Crossplane versions that the package supports. Empty means all."""
    dependencies: list[Dependency]
    capabilities: list[str]
    runtime_image: str
    """The separate image that holds an older package's program. Empty if the program is in the package's own image."""
    permission_requests: list[Obj]


@dataclass(frozen=True, slots=True)
class PackedObject:
    """An object of a package. Schemas take megabytes, so the full object is kept compressed."""

    summary: Obj
    """The kind and the name and, for a CRD or a ManagedResourceDefinition, the spec without schemas."""
    compressed: bytes = field(repr=False)

    def whole(self) -> Obj:
        return msgspec.json.decode(zlib.decompress(self.compressed), type=Obj)


@dataclass(frozen=True, slots=True)
class Contents:
    meta: Meta
    objects: Sequence[PackedObject]


def layers_to_search(layers: list[Descriptor], largest: int) -> list[tuple[Descriptor, int]]:
    """The layers that may hold package.yaml, each with its size limit."""
    marked = [layer for layer in layers if (layer.annotations or {}).get(LAYER_ROLE) == BASE]
    if len(marked) > 1:
        raise SailplaneError(f"it has {len(marked)} layers marked as its base, and must have one")
    return [(layer, MAX_STREAM) for layer in marked] or [(layer, largest) for layer in reversed(layers)]


def read_contents(stream: bytes) -> Contents:
    metas, objects = [], dict[tuple[str, str], PackedObject]()
    for obj in _objects_in(stream):
        if GVK.of(obj).group == META_GROUP:
            metas.append(read_meta(obj))
            continue
        check_shape(obj)
        if (key := (obj["kind"], name_of(obj))) in objects:
            raise SailplaneError(f"it holds the {key[0]} {key[1]} twice")
        if len(objects) >= _MAX_OBJECTS:
            raise SailplaneError(f"it holds more than {_MAX_OBJECTS} objects")
        objects[key] = PackedObject(_summary(obj), zlib.compress(msgspec.json.encode(obj), 1))
    if len(metas) != 1:
        raise SailplaneError(f"it must hold one object of the group {META_GROUP}, and has {len(metas)}")
    for packed in objects.values():
        check_kind(metas[0], packed.summary)
    return Contents(metas[0], list(objects.values()))


def read_meta(obj: Obj) -> Meta:
    if obj["kind"] not in _ALLOWED_KINDS:
        raise SailplaneError(f"a package is a Provider, a Function or a Configuration, not a {obj['kind']}")
    meta: _Meta = _converted(obj, _Meta)
    spec = meta.spec or _Spec()
    controller, crossplane = spec.controller or _Controller(), (spec.crossplane or _Crossplane()).version
    if len(spec.depends_on or ()) > _MAX_DEPENDENCIES:
        raise SailplaneError(f"spec.dependsOn has more than {_MAX_DEPENDENCIES} entries")
    try:
        parse_range(crossplane or "*")
    except SailplaneError as error:
        raise SailplaneError(f"spec.crossplane.version: {error}") from None
    usual = ["composition"] if obj["kind"] == FUNCTION.kind else []
    return Meta(
        obj["kind"],
        meta.metadata.name,
        meta.metadata.labels or {},
        crossplane,
        [_dependency(each, index) for index, each in enumerate(spec.depends_on or ())],
        usual if spec.capabilities is None else spec.capabilities,
        controller.image or spec.image or "",
        controller.permission_requests or [],
    )


def is_definition(obj: Obj) -> bool:
    return obj["kind"] in (CRD.kind, "ManagedResourceDefinition")


def check_shape(obj: Obj) -> None:
    _converted(obj, _Object)
    if is_definition(obj):
        _converted(obj, _Definition)


def check_kind(meta: Meta, obj: Obj) -> None:
    if str(GVK.of(obj)) not in _ALLOWED_KINDS[meta.kind]:
        kinds = ", ".join(each.partition(".")[0] for each in _ALLOWED_KINDS[meta.kind])
        raise SailplaneError(
            f"a {meta.kind} may not hold the {obj['kind']} {name_of(obj)}, but only: {kinds}"
        )


def _converted(obj: Obj, shape: Any) -> Any:
    try:
        return msgspec.convert(obj, shape)
    except msgspec.ValidationError as error:
        raise SailplaneError(f"the {obj['kind']} {name_of(obj)}: {str(error).replace('$.', '')}") from None


def _dependency(needed: _DependsOn, index: int) -> Dependency:
    named = {
        PROVIDER.kind: needed.provider,
        CONFIGURATION.kind: needed.configuration,
        FUNCTION.kind: needed.function,
    }
    if needed.kind in named and needed.package:
        named = {needed.kind: needed.package}
    given = [(kind, source) for kind, source in named.items() if source]
    try:
        if len(given) != 1:
            raise SailplaneError("name one provider, configuration or function, or a kind and a package")
        if not is_digest(needed.version):
            parse_range(needed.version)
        return Dependency(given[0][0], parse_image(given[0][1]).name, needed.version)
    except SailplaneError as error:
        raise SailplaneError(f"spec.dependsOn[{index}]: {error}") from None


def _objects_in(stream: bytes) -> Iterator[Obj]:
    """Parse one YAML document at a time, to keep memory use low."""
    line = 0
    for text in _SEPARATOR.split(stream):
        try:
            documents = read_documents(text, STREAM_FILE)
        except YamlError as error:
            raise YamlError(STREAM_FILE, line + error.line, error.problem) from None
        for document in documents:
            if not all(isinstance(dig(document.value, name), str) for name in ("apiVersion", "kind")):
                problem = "expected an object with apiVersion and kind"
                raise YamlError(STREAM_FILE, line + document.line, problem)
            yield document.value
        line += text.count(b"\n")


def _summary(obj: Obj) -> Obj:
    summary = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": {"name": name_of(obj)}}
    if not is_definition(obj):
        return summary
    kept = {key: value for key, value in obj["spec"].items() if key in ("group", "names", "scope", "state")}
    versions = [msgspec.to_builtins(msgspec.convert(each, _Version)) for each in obj["spec"]["versions"]]
    return summary | {"spec": kept | {"versions": versions}}
