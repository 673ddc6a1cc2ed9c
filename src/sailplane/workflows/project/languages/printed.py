"""Reads the objects that the program of a test's folder has printed."""

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats import yaml


def items_in(output: bytes, origin: str) -> list[Obj]:
    objects: list[Obj] = []
    for document in yaml.read_documents(output, f"the output of {origin}"):
        value = document.value
        items = (value["items"] or []) if isinstance(value, dict) and "items" in value else [value]
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise SailplaneError(f"{origin} must print YAML with the list `items`, and nothing else.")
        objects += items
    return objects
