"""The template functions that function-go-templating adds to Go's and Sprig's."""

from base64 import b64decode
from typing import Any

from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.extra_resources import EXTRA_RESOURCES_KEY
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.gotemplate import variation
from sailplane.formats.gotemplate.functions.table import STANDARD
from sailplane.formats.gotemplate.running import Run
from sailplane.formats.gotemplate.values import Callee, plain
from sailplane.formats.goverbs import Struct
from sailplane.formats.yaml.go_style import dump_go_style

NAME_ANNOTATION = "gotemplating.fn.crossplane.io/composition-resource-name"
_ZERO_TIME = "0001-01-01T00:00:00Z"
_YAML_BYTES_A_STEP = 4


def _random_choice(*choices: str) -> str:
    if not choices:
        raise SailplaneError("it needs something to choose from")
    return choices[variation.between(0, len(choices))]


def _from_yaml(run: Run, text: str) -> Any:
    run.spend(len(text) // _YAML_BYTES_A_STEP)
    documents = yaml.read_documents(text.encode(errors="replace"), "its argument")
    return documents[0].value if documents else None


def _condition(kind: str, resource: Obj) -> Struct:
    entries = dig(resource, "resource", "status", "conditions") or dig(resource, "status", "conditions")
    listed = entries if isinstance(entries, list) else []
    found = next((each for each in listed if dig(each, "type") == kind), {"type": kind, "status": "Unknown"})
    time = found.get("lastTransitionTime")
    shown_time = str(time or _ZERO_TIME).replace("T", " ").replace("Z", " +0000 UTC")
    members = {
        "Type": kind,
        "Status": found.get("status", ""),
        "LastTransitionTime": Struct("v1.Time", shown_time, {}, time),
        "Reason": found.get("reason", ""),
        "Message": found.get("message", ""),
        "ObservedGeneration": found.get("observedGeneration", 0),
    }
    text = " ".join(each.text if isinstance(each, Struct) else str(each) for each in members.values())
    return Struct("v1.Condition", f"{{{text}}}", members, {"lastTransitionTime": None, "reason": ""} | found)


def _for_yaml(value: Any) -> Any:
    """Prepare a value for `toYaml`. Go's YAML library ignores JSON tags, and lowercases a struct's field names."""
    if isinstance(value, Struct) and value.type_name == "v1.Condition":
        fields = {name.lower(): plain(member) for name, member in value.members.items()}
        return fields | {"lasttransitiontime": fields["lasttransitiontime"] or _ZERO_TIME}
    return plain(value)


def _copy_at(run: Run, request: Obj, keys: tuple[str, ...], kind: type) -> Any:
    """A copy of the request's value at `keys`, so the template may change it. If missing, an empty map or list."""
    found = dig(request, *keys)
    run.charge_for_size(found)
    return plain(found) if isinstance(found, kind) else kind()


def _getter(before: tuple[str, ...], after: str, kind: type) -> Callee:
    """A template function `(request, name)` that returns the request's value at `(*before, name, after)`."""
    return Callee(
        "ms", lambda run, req, name: _copy_at(run, req, (*before, name, after), kind), needs_run=True
    )


def _composite(run: Run, request: Obj) -> Any:
    return _copy_at(run, request, ("observed", "composite", "resource"), dict)


def _credentials(run: Run, request: Obj, name: str) -> dict[str, bytes]:
    data = _copy_at(run, request, ("credentials", name, "credentialData", "data"), dict)
    return {key: b64decode(value) for key, value in data.items()}


FUNCTIONS = STANDARD | {
    "randomChoice": Callee("s*", _random_choice),
    "toYaml": Callee("a", lambda value: dump_go_style(_for_yaml(value)), is_deep=True),
    "fromYaml": Callee("s", _from_yaml, needs_run=True),
    "include": Callee("sa", Run.capture, needs_run=True),
    "setResourceNameAnnotation": Callee("s", lambda name: f"{NAME_ANNOTATION}: {name}"),
    "getResourceCondition": Callee("sm", _condition),
    "getCompositeResource": Callee("m", _composite, needs_run=True),
    "getComposedResource": _getter(("observed", "resources"), "resource", dict),
    "getComposedConnectionDetails": _getter(("observed", "resources"), "connectionDetails", dict),
    "getExtraResources": _getter(("requiredResources",), "items", list),
    "getExtraResourcesFromContext": _getter(("context", EXTRA_RESOURCES_KEY), "items", list),
    "getCredentialData": Callee("ms", _credentials, needs_run=True),
}
