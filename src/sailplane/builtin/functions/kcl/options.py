"""What a KCL program can read with `option(NAME)`."""

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.kcl.program import Program
from sailplane.builtin.functions.kcl.results import with_whole_numbers
from sailplane.builtin.functions.response_builder import READINESS
from sailplane.pipeline.contract import Request
from sailplane.pipeline.protojson import in_base64

_READINESS = {ready: word for word, ready in READINESS.items()}


def options_of(spec: Section, program: Program, request: Request, host: Host) -> dict[str, str]:
    """Each option as JSON. Keys are sorted, as Go sorts them, since a program may loop over a map."""
    params = spec.get("params", dict, {}) | _parameters(request)
    options: Obj = {"params": params, "items": [], "env": dict(host.variables)}
    # `resource_list` repeats all parameters and so doubles the work of parsing them. It is passed only to a program
    # that may mention it.
    if program.mentions("resource_list") or (program.own and program.imported is None):
        function_config = {
            **(request.input or {}),
            "apiVersion": "krm.kcl.dev/v1alpha1",
            "kind": "KCLRun",
            "spec": spec.fields | {"params": params},
        }
        header = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
        options["resource_list"] = header | {"items": [], "functionConfig": function_config}
    return {name: msgspec.json.encode(value, order="sorted").decode() for name, value in options.items()}


def desired_composite(request: Request) -> Obj:
    xr = request.observed.composite.resource
    return request.desired.composite.resource | {key: xr[key] for key in ("apiVersion", "kind") if key in xr}


def _parameters(request: Request) -> Obj:
    required = {name: [{"Resource": obj} for obj in found] for name, found in request.resources.items()}
    return {
        "oxr": request.observed.composite.resource,
        "dxr": with_whole_numbers(desired_composite(request)),
        "ocds": {
            name: {
                "Resource": item.resource,
                "ConnectionDetails": in_base64(item.connection_details),
            }
            for name, item in request.observed.resources.items()
        },
        "dcds": {
            name: {"Resource": with_whole_numbers(item.resource), "Ready": _READINESS[item.ready]}
            for name, item in request.desired.resources.items()
        },
        "ctx": with_whole_numbers(dict(request.context)),
        "extraResources": required,
        "requiredResources": required,
    }
