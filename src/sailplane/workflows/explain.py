"""`sailplane explain`: a built-in kind or one of its fields, from the catalog; or an EKS add-on, from AWS."""

import json
import os
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sailplane.api.objects import Obj
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.text import did_you_mean, some_of
from sailplane.local.launch import url
from sailplane.local.state import Folder
from sailplane.terraform.catalog.fields import Fields
from sailplane.terraform.catalog.rows import Field, Kind

_PREFIXES = ("spec.forProvider", "spec.initProvider", "status.atProvider")


@dataclass(frozen=True, slots=True)
class Explanation:
    title: str
    lines: list[str]
    example: Any
    facts: Obj
    """The same for programs."""

    def as_text(self) -> str:
        example = ["", "Example:", "", yaml.dump(self.example).rstrip()] if self.example else []
        return "\n".join([self.title, "", *self.lines, *example])


@dataclass(frozen=True, slots=True)
class _Entry:
    name: str
    type: str
    notes: list[str]
    fields: list["_Entry"] = field(default_factory=list)

    def lines(self, indent: str = "  ") -> Iterator[str]:
        yield f"{indent}{self.name}: {self.type}" + (f" ({'; '.join(self.notes)})" if self.notes else "")
        for inner in self.fields:
            yield from inner.lines(indent + "  ")


def explain_kind(subject: str, path: str) -> Explanation:
    """`subject` is like `Subnet`, `instance.rds`, `vpcs.ec2.aws.m.upbound.io` or `subnet.spec.forProvider.vpcId`."""
    for prefix in _PREFIXES:
        if f".{prefix}" in subject:
            subject, _, rest = subject.partition(f".{prefix}")
            path = rest or path
        path = path.removeprefix(prefix)
    kind, steps = find_kind(subject), [step for step in path.split(".") if step]
    entries, api_version = _entries(kind, kind.row.fields, ""), f"{kind.group}/{kind.storage}"
    for depth, step in enumerate(steps):
        inner = entries[0].fields if depth else entries
        found = [entry for entry in inner if entry.name == step]
        if not found:
            hint = did_you_mean(step, [entry.name for entry in inner])
            raise SailplaneError(f"{kind.kind} has no field {'.'.join(steps)}.{hint}")
        entries = found
    naming = (
        "metadata.name, unless crossplane.io/external-name is set"
        if kind.row.naming.argument
        else "chosen by AWS"
    )
    head = [
        f"Versions: {', '.join(version.name for version in kind.versions)}",
        f"Terraform type: {kind.row.terraform_type or 'none'}",
        f"External name: {naming}",
        "",
        "spec.forProvider:",
    ]
    lines = [line for entry in entries for line in entry.lines("" if steps else "  ")]
    example = None if steps else _example(kind, api_version)
    facts = {
        "apiVersion": api_version,
        "kind": kind.kind,
        "fields": list(map(asdict, entries)),
        "example": example,
    }
    return Explanation(f"{kind.kind} in {api_version}", lines if steps else head + lines, example, facts)


async def explain_addon(name: str, version: str, region: str, folder: Folder) -> Explanation:
    from sailplane.builtin.providers.aws.auth.access import profile_access
    from sailplane.builtin.providers.aws.auth.credentials_file import Credentials
    from sailplane.builtin.providers.aws.auth.login import Login, keys_login
    from sailplane.builtin.providers.aws.sdk.client import Sdk
    from sailplane.formats.json_schema import outline, shape

    access, state = (
        replace(profile_access("", region), login=Login({}, dict(os.environ))),
        folder.read_state(),
    )
    if state and state.emulate and folder.is_running():
        login, endpoints = keys_login(Credentials("emulated", "emulated")), {"": url(state.ports, "emulator")}
        access = replace(access, login=login, endpoints=endpoints, emulated=True)
    try:
        async with aclosing(Sdk()) as sdk:
            found = await sdk.ask(access, "addon_schema", region, name=name, version=version, cluster="")
    except SailplaneError as error:
        raise SailplaneError(
            f"cannot ask AWS for the schema of {name}: {error}. It needs your AWS credentials, or a running emulator"
        ) from None
    schema = json.loads(found["schema"])
    example, lines = shape(schema, schema), list(outline(schema, schema)) or ["It declares no fields."]
    facts = {"addon": name, "version": found["version"], "schema": schema, "example": example}
    return Explanation(f"configurationValues of {name} {found['version']}", lines, example, facts)


def find_kind(subject: str) -> Kind:
    name, _, group = subject.lower().partition(".")
    service = group.partition(".")[0]
    if service and service not in catalog.services():
        raise SailplaneError(f"AWS has no service {service}.{did_you_mean(service, catalog.services())}")
    kinds = [
        kind
        for each in ([service] if service else catalog.services())
        for kind in catalog.kinds(each)
        if kind.namespaced == (".m." in f"{group}.")
    ]
    found = [kind for kind in kinds if name in (kind.kind.lower(), kind.plural)]
    if len(found) > 1:
        choices = some_of((f"{kind.kind}.{kind.group.partition('.')[0]}" for kind in found), 40)
        raise SailplaneError(f"several services have this kind. Choose from: {choices}")
    if not found:
        hint = did_you_mean(name, [kind.kind for kind in kinds])
        raise SailplaneError(
            f"there is no built-in kind {subject}.{hint} For other kinds, use `kubectl explain`."
        )
    return found[0]


def _is_required(kind: Kind, path: str, each: Field) -> bool:
    stored = kind.version(kind.storage)
    return each.required or (stored is not None and path in (*stored.required, *stored.required_to_write))


def _entries(kind: Kind, fields: Fields, prefix: str) -> list[_Entry]:
    entries = []
    for name, each in fields.items():
        notes = ["required"] if _is_required(kind, prefix + name, each) else []
        notes += ["immutable"] if each.immutable else []
        notes += ["only in status.atProvider"] if not each.settable else []
        notes += [f"made up if {each.generated_if} is set"] if each.generated_if else []
        is_switch = any(other.generated_if == name for other in fields.values())
        has_effect = each.terraform or is_switch or name == "region" or not kind.row.terraform_type
        notes += [] if has_effect else ["not supported: the plugin lacks it"]
        notes += [
            f"or from a {link.kind}.{link.api_version.partition('.')[0]}, by {link.ref} or {link.selector}"
            for link in kind.links
            if link.path == prefix + name
        ]
        type_ = (
            "a key of a Secret" if each.secret else " of ".join(filter(None, [each.collection, each.type]))
        )
        inner = _entries(kind, each.fields, f"{prefix}{name}.") if each.settable else []
        entries.append(_Entry(name, type_.replace("-", " "), notes, inner))
    return sorted(entries, key=lambda entry: ("required" not in entry.notes, not fields[entry.name].settable))


def _example(kind: Kind, api_version: str) -> Obj:
    def required(fields: Fields, prefix: str) -> Obj:
        values: Obj = {}
        for name, each in fields.items():
            if not _is_required(kind, prefix + name, each):
                continue
            link = next((link for link in kind.links if link.path == prefix + name), None)
            value: Any = {"string": f"<{name}>", "number": 1, "boolean": True}.get(each.type)
            if link:
                name, value = link.ref, {"name": f"my-{link.kind.lower()}"}
            elif each.secret:
                value = {"name": "my-secret", "key": "value"} | (
                    {} if kind.namespaced else {"namespace": "default"}
                )
            elif value is None:
                value = required(each.fields, f"{prefix}{name}.")
            values[name] = {"": value, "map": {"key": value}}.get(each.collection, [value])
        return values | ({"region": "us-east-1"} if "region" in values else {})

    spec = {"forProvider": required(kind.row.fields, "")}
    return {"apiVersion": api_version, "kind": kind.kind, "metadata": {"name": "example"}, "spec": spec}
