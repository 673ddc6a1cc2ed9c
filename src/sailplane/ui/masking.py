"""What the browser may see of an object."""

import re
from typing import Any

from sailplane.api.objects import SECRET, Obj, annotations_of, dig
from sailplane.api.redaction import HIDDEN, without_credentials, without_secret_data
from sailplane.composition.composites.inventory import RESOURCE_NAME

_OF_A_SECRET = (
    "name",
    "namespace",
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "labels",
    "ownerReferences",
)
# A Secret's manifest as JSON or YAML. Its quotes are escaped once for each text that it lies in.
_SECRET_KIND = re.compile(r"""kind[\\"']*\s*:[\s\\"']*Secret\b""")
_SECRET_DATA = re.compile(r"""(?<!meta)(data|stringData)[\\"']*\s*:""")


def masked(obj: Obj) -> Obj:
    """A copy without Secrets' values and credentials. Of a Secret itself, only some of the metadata is left."""
    if (obj["apiVersion"], obj["kind"]) != (SECRET.version, SECRET.kind):
        shown: Obj = without_credentials(without_copies(without_secret_data(obj)))
        return shown
    # Tools such as kubectl and kapp copy a Secret's data into annotations, so only the one that we know is kept.
    metadata = {key: value for key in _OF_A_SECRET if (value := dig(obj, "metadata", key))}
    if role := annotations_of(obj).get(RESOURCE_NAME):
        metadata["annotations"] = {RESOURCE_NAME: role}
    return {"apiVersion": SECRET.version, "kind": SECRET.kind, "metadata": metadata}


def without_copies(value: Any) -> Any:
    """Masks the places other than its data where a Secret's values lie: its annotations, and a text with its manifest.

    Conditions stay, since controllers redact their messages, and an error may quote the manifest of a template.
    """
    if isinstance(value, str):
        return HIDDEN if _SECRET_KIND.search(value) and _SECRET_DATA.search(value) else value
    if isinstance(value, list):
        return list(map(without_copies, value))
    if not isinstance(value, dict):
        return value
    shown = {key: item if key == "conditions" else without_copies(item) for key, item in value.items()}
    if value.get("kind") == SECRET.kind and isinstance(notes := dig(value, "metadata", "annotations"), dict):
        shown["metadata"]["annotations"] = dict.fromkeys(notes, HIDDEN)
    return shown
