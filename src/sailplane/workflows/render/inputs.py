"""The files and values that stand in for a cluster."""

from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.api.schemas.model_crds import decode
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.text import some_of
from sailplane.workflows.manifests import Manifest, contents_of, read_objects
from sailplane.workflows.render.observed import ObservedKindsReader
from sailplane.workflows.render.offline import OfflineReader, with_string_data_encoded

if TYPE_CHECKING:
    from sailplane.workflows.project.opening import OpenProject


@dataclass(frozen=True, slots=True, kw_only=True)
class Inputs:
    """The inputs that rendering an XR and rendering an Operation share."""

    functions: str | None
    function_annotations: Mapping[str, str] = field(default_factory=dict)
    credentials: str | None = None
    required: list[str]
    schemas: Path | None = None
    context_files: Mapping[str, str] = field(default_factory=dict)
    context_values: Mapping[str, str] = field(default_factory=dict)
    include_results: bool = False
    include_context: bool = False
    include_whole: bool
    timeout: float
    timeout_name: str = "--timeout"
    """What the user sets the timeout with, for messages."""
    settings: FunctionSettings
    say: Callable[[str], None]
    project: "OpenProject | None" = None

    held: Mapping[str, list[Manifest]] = field(default_factory=dict)
    """Manifests that are already in memory. `read` looks a path up here before it tries the file system."""

    def read(self, *paths: str | None) -> list[Manifest]:
        found = (
            self.held[path] if path in self.held else read_objects(path, self.say) for path in paths if path
        )
        return [manifest for each in found for manifest in each]

    def read_one(self, path: str, *kinds: str) -> Manifest:
        return only(self.read(path), path, *kinds)

    def cluster(self, observed: Iterable[Obj]) -> OfflineReader:
        given = self.read(*self.required, self.credentials)
        for manifest in given:
            manifest.require_name()
        files = contents_of(str(self.schemas)) if self.schemas else ()
        documents = [yaml.load(data, source) for source, data in files]
        openapi = [each for each in documents if isinstance(each, dict)]
        return ObservedKindsReader(map(_as_stored, given), list(observed), openapi)

    def context(self) -> Obj:
        context: Obj = {}
        for key, path in self.context_files.items():
            for source, data in contents_of(path):
                context[key] = yaml.load(data, source)
        for key, text in self.context_values.items():
            context[key] = yaml.load(text, f"--context-values {key}")
        return context


def only(given: list[Manifest], path: str, *kinds: str) -> Manifest:
    """Return a file's only object of one of `kinds` or, if no kinds are given, its only object."""
    found = [each for each in given if not kinds or each.obj["kind"] in kinds]
    if len(found) != 1:
        held = some_of([each.obj["kind"] for each in found or given]) or "nothing"
        raise SailplaneError(f"{path} must hold one {' or '.join(kinds) or 'object'}, but holds {held}")
    return found[0]


def check(manifest: Manifest, model: Any) -> None:
    """Raise if the spec does not fit `model`. In a cluster, the API server would have validated it."""
    subject = f"{manifest.where('spec')}: {manifest.title}"
    decode(manifest.obj.get("spec"), model, subject, "spec")


def _as_stored(manifest: Manifest) -> Obj:
    obj = manifest.obj
    if (obj["apiVersion"], obj["kind"]) != ("v1", "Secret"):
        return obj
    try:
        data, _ = (msgspec.convert(obj.get(key) or {}, dict[str, str]) for key in ("data", "stringData"))
        for value in data.values():
            b64decode("".join(value.split()), validate=True)
    except (msgspec.ValidationError, ValueError):
        raise manifest.error("data must map keys to base64, and stringData to strings.", "data") from None
    return with_string_data_encoded(obj)
