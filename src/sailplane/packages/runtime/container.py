"""Resolves a Deployment's container as the kubelet would: its arguments, environment and mounted files."""

import re
from dataclasses import dataclass, field

from sailplane.api.certificates import value_in
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import GVK, SECRET, Obj, dig, name_of, namespace_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.packages.runtime.configs import container_in

_KINDS = {"secret": SECRET, "configMap": CONFIG_MAP}
_SHORTEST_SECRET = 6


@dataclass(frozen=True, slots=True)
class Container:
    image: str
    pull_secrets: tuple[str, ...]
    command: tuple[str, ...]
    arguments: tuple[str, ...]
    port: int
    must_listen: bool
    memory_limit: str | None
    variables: dict[str, str] = field(repr=False)
    secrets: frozenset[str] = field(repr=False)
    """The environment values that may come from Secrets, to be redacted from the output."""
    volumes: dict[str, dict[str, bytes] | bytes] = field(repr=False)
    """By mount path: the files of a folder, or the content of a single file."""


async def read_container(deployment: Obj, reader: Reader) -> Container:
    template, namespace = deployment["spec"]["template"], namespace_of(deployment)
    metadata = template["metadata"] | {"name": name_of(deployment), "namespace": namespace}
    pod = template | {"metadata": metadata}
    given = container_in(pod["spec"])
    variables = await _variables(given, pod, reader)
    ports = {each.get("name"): each["containerPort"] for each in given.get("ports") or ()}
    volumes = {each["name"]: each for each in pod["spec"].get("volumes") or ()}
    mounted: dict[str, dict[str, bytes] | bytes] = {}
    for mount in given.get("volumeMounts") or ():
        files = await _files(volumes[mount["name"]], namespace, reader)
        mounted[mount["mountPath"]] = files.get(mount["subPath"], {}) if mount.get("subPath") else files
    return Container(
        given.get("image", ""),
        tuple(each["name"] for each in pod["spec"].get("imagePullSecrets") or ()),
        tuple(_expanded(each, variables) for each in given.get("command") or ()),
        tuple(_expanded(each, variables) for each in given.get("args") or ()),
        ports.get("grpc") or ports.get("webhook", 0),
        "grpc" in ports,
        dig(given, "resources", "limits", "memory"),
        variables,
        _secret_values(given, variables),
        mounted,
    )


def _secret_values(container: Obj, variables: dict[str, str]) -> frozenset[str]:
    entries = container.get("env") or ()
    plain = {each["name"] for each in entries if not dig(each, "valueFrom", "secretKeyRef")}
    hidden = (value for name, value in variables.items() if name not in plain)
    return frozenset(value for value in hidden if len(value) >= _SHORTEST_SECRET)


async def _variables(container: Obj, pod: Obj, reader: Reader) -> dict[str, str]:
    variables, namespace = dict[str, str](), namespace_of(pod)
    for entry in container.get("envFrom") or ():
        for kind, gvk in _KINDS.items():
            if ref := entry.get(f"{kind}Ref"):
                data = await _data(gvk, ref["name"], ref, namespace, reader)
                variables |= {entry.get("prefix", "") + key: _text(value) for key, value in data.items()}
    for entry in container.get("env") or ():
        if not entry.get("valueFrom"):
            variables[entry["name"]] = _expanded(entry.get("value", ""), variables)
        elif (value := await _referenced(entry, pod, reader)) is not None:
            variables[entry["name"]] = value
    return variables


async def _referenced(entry: Obj, pod: Obj, reader: Reader) -> str | None:
    if path := dig(entry, "valueFrom", "fieldRef", "fieldPath"):
        return str(fieldpath.lookup(pod, path.replace("'", "")) or "")
    for kind, gvk in _KINDS.items():
        if ref := entry["valueFrom"].get(f"{kind}KeyRef"):
            data = await _data(gvk, ref["name"], ref, namespace_of(pod), reader)
            if ref["key"] not in data and not ref.get("optional"):
                raise SailplaneError(f"the {gvk.kind} {ref['name']} has no key {ref['key']}")
            return _text(data[ref["key"]]) if ref["key"] in data else None
    raise SailplaneError(f"the variable {entry['name']} has a source that needs a node. Give it a value")


async def _files(volume: Obj, namespace: str, reader: Reader) -> dict[str, bytes]:
    for kind, gvk in _KINDS.items():
        if source := volume.get(kind):
            data = await _data(gvk, source.get("secretName") or source["name"], source, namespace, reader)
            if not source.get("items"):
                return data
            return {item["path"]: data[item["key"]] for item in source["items"] if item["key"] in data}
    if "emptyDir" not in volume:
        raise SailplaneError(
            f"the volume {volume['name']} needs a node. Use a secret, a configMap or an emptyDir"
        )
    return {}


async def _data(gvk: GVK, name: str, ref: Obj, namespace: str, reader: Reader) -> dict[str, bytes]:
    found = await reader.get(gvk, name, namespace)
    if found is None and not ref.get("optional"):
        raise SailplaneError(f"the {gvk.kind} {namespace}/{name} does not exist")
    data = dig(found, "data") or {}
    return {key: value_in(found, key) if gvk == SECRET else text.encode() for key, text in data.items()}


def _text(value: bytes) -> str:
    return value.decode(errors="replace")


def _expanded(text: str, variables: dict[str, str]) -> str:
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda found: variables.get(found[1], found[0]) if found[1] else "$", text
    )
