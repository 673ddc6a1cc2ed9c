"""The parameters that apply only to a create, by `initProvider` or by an annotation."""

import re

from sailplane.api.objects import Obj, annotations_of
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.managed.contract import Location
from sailplane.managed.parameters import only_initial

IGNORE_FIELDS = "sailplane.dev/ignore-fields"

_LISTED_PATH = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")


def ignored_fields(obj: Obj) -> list[Location]:
    """The places below `spec.forProvider` that are set at creation and never compared."""
    ignored = list(only_initial(obj))
    for text in _LISTED_PATH.findall(annotations_of(obj).get(IGNORE_FIELDS, "")):
        try:
            ignored.append(fieldpath.parse(text.removeprefix("spec.forProvider.")))
        except SailplaneError as error:
            raise SailplaneError(f"The annotation {IGNORE_FIELDS}: {error}.") from None
    return ignored
