"""Finds the secret values in a plan's files, and the values that its changes hide."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.objects import GVK, SECRET, Identity, Obj, annotations_of, controller_of, dig, uid_of
from sailplane.api.redaction import HIDDEN, LAST_APPLIED, secrets_in_objects, secrets_within
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.formats.credentials import credentials_in, holders_in
from sailplane.formats.embedded_secrets import hidden_in
from sailplane.formats.fieldpath import format_path, parse
from sailplane.formats.redaction import Redactor
from sailplane.formats.unknown import SHOWN, is_unknown
from sailplane.managed.contract import Location, ManagedKind
from sailplane.managed.parameters import SECTIONS, strings_in
from sailplane.workflows.plan.masking import stems_of
from sailplane.workflows.plan.results import Prediction, differences
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_state import is_reference

Values = dict[str, dict[str, list[Any]]]
"""Values by their subject, which is an object as messages name it, and then by their path."""

_LAST_APPLIED = ("metadata", "annotations", LAST_APPLIED)
_PARAMETERS = tuple(f"spec.{section}" for section in SECTIONS)
_IDENTIFYING = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}
# A connection Secret also has plain words, such as a user's name or a port, which may well stand in the files.
_PLAIN_KEY = re.compile(r"(user|host|port|endpoint|address|database|engine|name|id|type)$", re.IGNORECASE)
_SHORTEST_COMPOSED_SECRET = 6


@dataclass(slots=True, repr=False)
class Inspection:
    """Collects from a finished simulation what its `Plan` leaves out. It is the planner's `inspect`."""

    hidden: Values = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    read_cloud: set[bool] = field(default_factory=set)
    """Has True if some resource was compared with the cloud, and False if some was compared with its stored state."""
    secrets: list[Obj] = field(default_factory=list)
    """The Secrets that the plan has read, or would write."""
    _kinds: dict[str, ManagedKind] = field(default_factory=dict)

    def __call__(
        self,
        cluster: SimulatedCluster,
        predictions: Mapping[Identity, Prediction],
        kinds: Mapping[GVK, ManagedKind | None],
    ) -> None:
        self._kinds = {str(gvk): kind for gvk, kind in kinds.items() if kind}
        self.read_cloud = {
            each.has_read_cloud for each in predictions.values() if each.has_read_cloud is not None
        }
        stems = stems_of(cluster.placeholders)
        for identity, entry in cluster.entries.items():
            if not entry.is_shown:
                continue
            self.secrets += secrets_within(entry.written)
            inputs = predictions[identity].secret_inputs if identity in predictions else {}
            for path, value in (*self._hidden_in(entry, cluster.redactor, stems), *inputs.items()):
                self.hidden[stems(_subject(entry))][stems(path)].append(_known_parts(value, stems))

    def secret_paths(self, objects: Sequence[Obj]) -> list[list[Location]]:
        """For each of the files' objects, the paths of the values that no file of ours may hold."""
        redactor = Redactor(secrets_in_objects(secrets_within(list(objects))))
        for secret in self.secrets:
            redactor.learn(_worth_hiding(secret))
        found = []
        for obj in objects:
            marked = self._marked(obj)
            paths = [*marked, *(each.path for each in holders_in(obj))]
            paths += [at for at, text in _strings(obj, marked) if _hides(redactor, text)]
            paths += [_LAST_APPLIED] if paths and LAST_APPLIED in annotations_of(obj) else []
            outermost = set(paths) - _IDENTIFYING
            found.append([at for at in dict.fromkeys(paths) if _is_outermost(at, outermost)])
        return found

    def _hidden_in(
        self, entry: Entry, redactor: Redactor, stems: Callable[[str], str]
    ) -> Iterator[tuple[str, Any]]:
        """What decides the result and is not printed: secrets, the known parts of values that are known later, and the
        settings of a new composed resource other than its parameters, such as its ProviderConfig.
        """
        live, written = entry.live, entry.written
        if live and written is None:
            # Another object of the same name has other data, so deleting it is another result.
            yield "metadata.uid", uid_of(live)
        if written is None or live == written:
            return
        sides = [_content(each) for each in (live or {}, written)]
        marked = tuple(format_path(at) + end for each in sides for at in self._marked(each) for end in ".[")
        credentials = {each.text for side in sides for each in holders_in(side)}
        kind = self._kinds.get(str(entry.ref.gvk)) if live is None and controller_of(written) else None
        for each in differences(sides[0], sides[1]):
            is_secret = f"{each.path}.".startswith(marked) or any(
                it in credentials or _hides(redactor, it) for it in strings_in([each.before, each.after])
            )
            is_unlisted = kind and (
                not each.path.startswith(_PARAMETERS) or is_reference(parse(each.path), kind)
            )
            if is_secret or is_unlisted or _known_parts(each.after, stems) != each.after:
                yield f"{each.path} (before)", each.before
                yield each.path, each.after

    def _marked(self, obj: Obj) -> set[Location]:
        """The values of Secrets, also of those inside another object, and the kind's sensitive parameters."""
        kind = self._kinds.get(str(GVK.of(obj))) if obj else None
        # Indexes are left out of the comparison, since one version of a kind has a list where another has an object.
        sensitive = {
            ("spec", section, *(step for step in pattern if step != "*"))
            for pattern in (kind.sensitive if kind else ())
            for section in SECTIONS
        }
        found: set[Location] = set()
        for at, value in _parts(obj, ()):
            if _is_secret(value):
                for section in ("data", "stringData"):
                    data = value.get(section) or {}
                    found |= (
                        {(*at, section, key) for key in data} if isinstance(data, dict) else {(*at, section)}
                    )
            elif value and tuple(step for step in at if isinstance(step, str)) in sensitive:
                found.add(at)
        return found


def _hides(redactor: Redactor, text: str) -> bool:
    """Whether a plan would not print all of the text."""
    return redactor(hidden_in(text, None, HIDDEN, HIDDEN)) != text


def _known_parts(value: Any, stems: Callable[[str], str]) -> Any:
    """The value without the markers and names that are new in every plan."""
    if isinstance(value, dict):
        return {stems(key): _known_parts(item, stems) for key, item in value.items()}
    if isinstance(value, list):
        return [_known_parts(item, stems) for item in value]
    if not isinstance(value, str):
        return value
    return SHOWN if is_unknown(known := stems(value)) else known  # A marker in base64 cannot be taken out.


def _subject(entry: Entry) -> str:
    """A new composed object may get a random name, so it goes by its name in the Composition."""
    written = entry.written or {}
    if entry.live or not (controller_of(written) or dig(written, "spec", "claimRef")):
        return str(entry.ref)
    return f"the new {entry.ref.gvk.kind} {annotations_of(written).get(RESOURCE_NAME, '')}".strip()


def _content(obj: Obj) -> Obj:
    annotations = {key: text for key, text in annotations_of(obj).items() if key != LAST_APPLIED}
    return obj and obj | {"metadata": {"annotations": annotations}, "status": None}


def _is_secret(value: Any) -> bool:
    return isinstance(value, dict) and value.get("kind") == SECRET.kind


def _worth_hiding(secret: Obj) -> Iterator[str]:
    for key, text in texts_of(secret).items():
        is_plain = len(text) < _SHORTEST_COMPOSED_SECRET or _PLAIN_KEY.search(key)
        if not is_plain or credentials_in({key: text}):
            yield text


def texts_of(secret: Obj) -> dict[str, str]:
    """A Secret's values as its `stringData` would give them. Those that are not text are left out."""
    data, texts = (
        each if isinstance(each := secret.get(key), dict) else {} for key in ("data", "stringData")
    )
    found = {}
    for key, value in data.items():
        with suppress(ValueError):
            found[key] = base64.b64decode(str(value), validate=True).decode()
    return found | {key: str(text) for key, text in texts.items()}


def _parts(value: Any, at: Location) -> Iterator[tuple[Location, Any]]:
    yield at, value
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, (*at, step))


def _strings(obj: Obj, skipped: set[Location]) -> Iterator[tuple[Location, str]]:
    for path, value in _parts(obj, ()):
        if isinstance(value, str) and not any(path[:end] in skipped for end in range(len(path) + 1)):
            yield path, value


def _is_outermost(path: Location, paths: set[Location]) -> bool:
    return path in paths and not any(path[:end] in paths for end in range(len(path)))
