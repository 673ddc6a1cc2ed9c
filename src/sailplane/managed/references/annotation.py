"""Parses the annotation that fills any parameter from any object. `annotation_values` reads the values."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from sailplane.api.objects import (
    GVK,
    Obj,
    annotations_of,
    controller_of,
    dig,
    labels_of,
    name_of,
    namespace_of,
)
from sailplane.api.schemas.model_crds import Model, decode
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.yaml import load

REFERENCES = "sailplane.dev/references"
MOST = 100

_WHERE = f"The annotation {REFERENCES}"
_PARAMETERS = ("spec", "forProvider")


class _Strict(Model, forbid_unknown_fields=True):
    pass


class Selector(_Strict):
    match_labels: dict[str, str] = msgspec.field(default_factory=dict)
    match_controller_ref: bool = False


class Source(_Strict):
    api_version: str
    kind: str
    name: str = ""
    namespace: str = ""
    selector: Selector | None = None
    field_path: str = ""
    secret_key: str = ""
    """The key to read: from the source itself if that is a Secret, or else from the source's connection secret."""

    @property
    def gvk(self) -> GVK:
        return GVK.parse(self.api_version, self.kind)

    def matches(self, candidate: Obj, dependant: Obj) -> bool:
        home = namespace_of(dependant) or self.namespace
        if str(GVK.of(candidate)) != str(self.gvk) or namespace_of(candidate) not in ("", home):
            return False
        if self.selector is None:
            return name_of(candidate) == self.name
        owner, other = (dig(controller_of(each), "uid") for each in (dependant, candidate))
        is_sibling = bool(owner) and owner == other
        has_labels = self.selector.match_labels.items() <= labels_of(candidate).items()
        return has_labels and (is_sibling or not self.selector.match_controller_ref)


class Link(_Strict):
    source: Source = msgspec.field(name="from")
    to: str = ""
    """The field to fill. Without one, the link only orders the creation and deletion of the two objects."""
    format: str = "%s"
    json_key: str = ""

    @property
    def location(self) -> tuple[fieldpath.Segment, ...]:
        """The path of `to` below `spec.forProvider`."""
        return fieldpath.parse(self.to)[len(_PARAMETERS) :]


def annotated_links(obj: Obj) -> tuple[Link, ...]:
    text = annotations_of(obj).get(REFERENCES, "")
    return _parse(text) if text.strip() else ()


@lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[Link, ...]:
    value: Any = load(text, _WHERE)
    if isinstance(value, list) and len(value) > MOST:
        raise SailplaneError(f"{_WHERE} has {len(value)} items, and {MOST} are the most.")
    links = decode(value or [], list[Link], _WHERE)
    for number, link in enumerate(links):
        try:
            problem = next(_problems(link), "")
        except fieldpath.FieldPathError as error:
            problem = str(error)
        if problem:
            raise SailplaneError(f"{_WHERE}: [{number}]: {problem}.")
    return tuple(links)


def _problems(link: Link) -> Iterator[str]:
    source = link.source
    if bool(source.name) == (source.selector is not None):
        yield "give either from.name or from.selector"
    if not link.to:
        if source.field_path or source.secret_key or link.json_key or link.format != "%s":
            yield "to is required. Name the field that gets the value"
        return
    if bool(source.field_path) == bool(source.secret_key):
        yield "give either from.fieldPath or from.secretKey"
    if fieldpath.parse(link.to)[: len(_PARAMETERS)] != _PARAMETERS or not link.location:
        yield "to must be a field below spec.forProvider"
    if source.field_path and fieldpath.parse(source.field_path) and str(source.gvk) == "Secret":
        yield "a Secret is read with from.secretKey"
    if link.format.count("%s") != 1:
        yield "format must hold %s once"
