"""The objects in a KCL program's output."""

from typing import Any

from sailplane.api.objects import Obj
from sailplane.builtin.functions.response_builder import checked
from sailplane.errors import SailplaneError


def objects_of(documents: list[Any]) -> list[Obj]:
    if len(documents) == 1 and isinstance(documents[0], dict) and "items" in documents[0]:
        documents = documents[0]["items"] or []
    if not isinstance(documents, list):
        raise SailplaneError("`items` must be a list")
    return [checked(document) for document in documents if document]
