"""Prints trees in the four formats of `crossplane beta trace`: default, wide, JSON and dot."""

import json
from collections.abc import Sequence
from contextlib import suppress

from sailplane.api.conditions import READY, SYNCED, find_condition
from sailplane.api.objects import Obj, annotations_of, dig, is_deleting
from sailplane.api.packages import image_of
from sailplane.api.redaction import without_secret_data
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_package
from sailplane.formats.text import printable
from sailplane.workflows.objects.readiness import warnings_of
from sailplane.workflows.objects.tree import Node, rows
from sailplane.workflows.trace.lookup import is_package

_LONGEST = 64


def table(roots: Sequence[Node], *, wide: bool) -> str:
    packages = any(is_package(root.ref.gvk) for root in roots)
    cells = [{"NAME": branch + _name(node)} | _columns(node, packages, wide) for branch, node in rows(roots)]
    if not cells:
        return "No objects."
    lines = [list(cells[0])]
    lines += [[printable(" ".join(text.split("\n"))) for text in row.values()] for row in cells]
    widths = [max(map(len, column)) + 3 for column in zip(*lines, strict=True)]
    return "\n".join("".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def as_json(node: Node) -> Obj:
    gvk, namespace, name = node.ref
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    stub = {"apiVersion": gvk.api_version, "kind": gvk.kind, "metadata": metadata}
    error = {} if node.obj else {"error": _status(node, (), True)}
    children = {"children": list(map(as_json, node.children))} if node.children else {}
    return {"object": without_secret_data(node.obj or stub), **error, **children}


def dot(roots: Sequence[Node]) -> str:
    nodes = [node for root in roots for node in root.walk()]
    numbers, lines = {id(node): number for number, node in enumerate(nodes, 1)}, ["graph {"]
    for node in nodes:
        facts = {
            "Name": f"{node.ref.gvk.kind}/{node.ref.name}",
            "ApiVersion": node.ref.gvk.api_version,
            "Namespace": node.ref.namespace,
        }
        facts |= {
            type_: _state(node, type_)
            for type_ in (READY, SYNCED, "Installed", "Healthy")
            if find_condition(node.obj or {}, type_)
        }
        facts["Error"] = "" if node.obj else _status(node, (), True)
        label = "".join(f"{key}: {printable(value)}\n" for key, value in facts.items() if value)
        lines.append(f'\tn{numbers[id(node)]}[label={json.dumps(label, ensure_ascii=False)},penwidth="2"];')
    lines += [f"\tn{numbers[id(node)]}--n{numbers[id(child)]};" for node in nodes for child in node.children]
    return "\n".join([*lines, "}"])


def _name(node: Node) -> str:
    gvk, namespace, name = node.ref
    return f"{gvk.kind}/{name}" + (f" ({namespace})" if namespace else "")


def _columns(node: Node, packages: bool, wide: bool) -> dict[str, str]:
    obj, types = node.obj or {}, ("Installed", "Healthy") if packages else (SYNCED, READY)
    states = {type_.upper(): _state(node, type_) for type_ in types}
    if not packages:
        role = {"RESOURCE": annotations_of(obj).get(RESOURCE_NAME, "")} if wide else {}
        return role | states | {"STATUS": _status(node, types, wide)}
    name = version = ""
    with suppress(SailplaneError):
        image = parse_package(image_of(obj))
        name, version = image.name, image.digest or image.tag
    state = {"STATE": dig(obj, "spec", "desiredState") or "-", "STATUS": _status(node, types, wide)}
    return ({"PACKAGE": name} if wide else {}) | {"VERSION": version} | states | state


def _state(node: Node, type_: str) -> str:
    return str(dig(find_condition(node.obj or {}, type_), "status") or "-")


def _status(node: Node, types: Sequence[str], wide: bool) -> str:
    if node.obj is None:
        return f"Error: {node.progress.message or 'it does not exist'}"
    conditions = [each for type_ in types if (each := find_condition(node.obj, type_))]
    if node.progress.ready and (warnings := warnings_of(node.obj)):
        said = " ".join(warnings[0].message.split())
        return f"{warnings[0].type}: {said if wide or len(said) <= _LONGEST else said[:_LONGEST] + '...'}"
    last = conditions[-1] if conditions else {}
    shown = next((each for each in conditions if each.get("status") != "True"), last)
    is_true = shown.get("status") == "True"
    reason = "Deleting" if is_deleting(node.obj) and is_true else str(shown.get("reason", ""))
    message = " ".join(str(shown.get("message", "")).split()) if wide or not is_true else ""
    message = message if wide or len(message) <= _LONGEST else f"...{message[-_LONGEST:]}"
    return f"{reason}: {message}" if message else reason
