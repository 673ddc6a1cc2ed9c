"""What the browser may see of an object."""

from sailplane.api.objects import SECRET, Obj, annotations_of, dig
from sailplane.api.redaction import without_credentials, without_secret_data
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


def masked(obj: Obj) -> Obj:
    """A copy without Secrets' values and credentials. Of a Secret itself, only some of the metadata is left."""
    if (obj["apiVersion"], obj["kind"]) != (SECRET.version, SECRET.kind):
        shown: Obj = without_credentials(without_secret_data(obj))
        return shown
    # Tools such as kubectl and kapp copy a Secret's data into annotations, so only the one that we know is kept.
    metadata = {key: value for key in _OF_A_SECRET if (value := dig(obj, "metadata", key))}
    if role := annotations_of(obj).get(RESOURCE_NAME):
        metadata["annotations"] = {RESOURCE_NAME: role}
    return {"apiVersion": SECRET.version, "kind": SECRET.kind, "metadata": metadata}
