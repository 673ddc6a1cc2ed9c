"""The job for a worker: a KCL program, and the options that it can read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import MAX_SOURCE_BYTES, Host
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.kcl import modules
from sailplane.builtin.functions.response_builder import READINESS
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Request, Transient
from sailplane.pipeline.protojson import in_base64

_LOCAL = re.compile(r"(\.{1,2}/|/)[^\n]*|\.|[\w./-]+\.k")
_CONFIG_FIELDS = ("arguments", "settings", "overrides", "pathSelectors", "vendor", "debug")
_SWITCHES = {
    "sortKeys": "sort_keys",
    "showHidden": "show_hidden",
    "disableNone": "disable_none",
    "strictRangeCheck": "strict_range_check",
}
_READINESS = {ready: word for word, ready in READINESS.items()}


async def job_of(spec: Section, request: Request, host: Host) -> Obj:
    config = spec.section("config", *_CONFIG_FIELDS, *_SWITCHES, required=False)
    if config.texts("settings"):
        raise config.error("settings", "names files, which a program cannot read. Use the other fields")
    settings: Obj = {ours: config.get(theirs, bool, False) for theirs, ours in _SWITCHES.items()}
    settings |= {"overrides": config.texts("overrides"), "path_selector": config.texts("pathSelectors")}
    settings["debug"] = int(config.get("debug", bool, False))
    # `vendor` only says where KCL's own tool stores modules, so it is validated and ignored.
    config.get("vendor", bool, False)
    sources, imported = await _program(spec, request, host)
    params = spec.get("params", dict, {}) | _parameters(request)
    options: Obj = {"params": params, "items": [], "env": dict(host.variables)}
    # `resource_list` repeats all parameters and so doubles the work of parsing them. It is passed only to a program
    # that mentions it.
    if any("resource_list" in text for text in sources.values()):
        function_config = {
            **(request.input or {}),
            "kind": "KCLRun",
            "spec": spec.fields | {"params": params},
        }
        header = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
        options["resource_list"] = header | {"items": [], "functionConfig": function_config}
    arguments = {name: msgspec.json.encode(value, order="sorted").decode() for name, value in options.items()}
    for argument in config.texts("arguments"):
        name, equals, value = argument.partition("=")
        if not equals:
            raise config.error("arguments", "must hold entries of the form name=value")
        arguments[name] = value
    return {"sources": sources, "arguments": arguments, "settings": settings, "modules": imported}


def desired_composite(request: Request) -> Obj:
    xr = request.observed.composite.resource
    return request.desired.composite.resource | {key: xr[key] for key in ("apiVersion", "kind") if key in xr}


async def _program(spec: Section, request: Request, host: Host) -> tuple[dict[str, str], dict[str, str]]:
    """The program's source files by name, and the folders of the modules that it may import."""
    source, declared = spec.text("source"), spec.get("dependencies", str, "")
    credentials, folder = _credentials(spec, request), None
    with _errors_of_field(spec, "source"):
        if modules.is_remote(source):
            folder, files = await modules.fetch_program(source.strip(), credentials, host.modules)
            credentials = replace(credentials, url=credentials.url or modules.locate(source.strip())[0].url)
            sources = {str(file): decode_text(file.read_bytes(), file.name) for file in files}
    if folder is None:
        sources = _sources(spec, host)
    with _errors_of_field(spec, "dependencies"):
        return sources, await modules.fetch_dependencies(declared, folder, credentials, host.modules)


@contextmanager
def _errors_of_field(spec: Section, field: str) -> Iterator[None]:
    try:
        yield
    except Transient:
        raise
    except SailplaneError as error:
        raise spec.error(field, f"cannot be used: {error}") from None


def _credentials(spec: Section, request: Request) -> modules.Credentials:
    """The step's credentials named kcl-registry, or else those in the input."""
    names = ("url", "username", "password")
    given = spec.section("credentials", *names, required=False)
    secret = request.credentials.get("kcl-registry", {})
    stored = {name: decode_text(secret.get(name, b""), f"the {name} of kcl-registry") for name in names}
    return modules.Credentials(*(stored[name] or given.get(name, str, "") for name in names))


def _sources(spec: Section, host: Host) -> dict[str, str]:
    source = spec.text("source")
    if len(source) > MAX_SOURCE_BYTES:
        raise spec.error("source", f"is longer than {MAX_SOURCE_BYTES >> 20} MiB")
    if not _LOCAL.fullmatch(source.strip()):
        return {"prog.k": source}
    files = host.read_sources(source.strip(), ".k")
    # As for `kcl run`, a folder's program is the files directly in it, without the tests.
    depth = min(name.count("/") for name, _ in files)
    return {name: text for name, text in files if name.count("/") == depth and not name.endswith("_test.k")}


def _parameters(request: Request) -> Obj:
    required = {name: [{"Resource": obj} for obj in found] for name, found in request.resources.items()}
    return {
        "oxr": request.observed.composite.resource,
        "dxr": desired_composite(request),
        "ocds": {
            name: {
                "Resource": item.resource,
                "ConnectionDetails": in_base64(item.connection_details),
            }
            for name, item in request.observed.resources.items()
        },
        "dcds": {
            name: {"Resource": item.resource, "Ready": _READINESS[item.ready]}
            for name, item in request.desired.resources.items()
        },
        "ctx": dict(request.context),
        "extraResources": required,
        "requiredResources": required,
    }
