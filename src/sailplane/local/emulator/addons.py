"""EKS's add-on API, which moto lacks. An add-on is active at once.

Only vpc-cni has a real schema, and only for its `eniConfig`. Any other name is an add-on that takes any values.
"""

import json
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_VERSION = "v1.0.0-eksbuild.1"
_SETTINGS = ("addonVersion", "configurationValues", "serviceAccountRoleArn")
_PATHS = (
    "/addons/supported-versions",
    "/addons/configuration-schemas",
    "/clusters/(?P<name>[^/]+)/addons",
    "/clusters/(?P<name>[^/]+)/addons/(?P<addonName>[^/]+)",
    "/clusters/(?P<name>[^/]+)/addons/(?P<addonName>[^/]+)/update",
    "/clusters/(?P<name>[^/]+)/updates/(?P<updateId>[^/]+)",
)

Answer = dict[str, Any]


def add_addon_api() -> None:
    from moto.core.responses import ActionResult
    from moto.eks import urls
    from moto.eks.models import EKSBackend
    from moto.eks.responses import EKSResponse

    def serve(action: Callable[[Any], Answer]) -> None:
        setattr(EKSResponse, action.__name__, lambda call: ActionResult(action(call)))

    for action in (create_addon, describe_addon, update_addon, delete_addon, list_addons, describe_update):
        serve(action)
    serve(describe_addon_versions)
    serve(describe_addon_configuration)
    urls.url_paths.update({f"{{0}}{path}$": urls.response.dispatch for path in _PATHS})
    _extend_to_addons(EKSBackend, "tag_resource", lambda tags, new: tags.update(new))
    _extend_to_addons(EKSBackend, "untag_resource", lambda tags, keys: [tags.pop(key, None) for key in keys])
    _extend_to_addons(EKSBackend, "list_tags_for_resource", lambda tags: tags)


def _extend_to_addons(backend: Any, name: str, on_tags: Callable[..., Any]) -> None:
    original = getattr(backend, name)

    def extended(self: Any, arn: str, *arguments: Any) -> Any:
        if ":addon/" not in arn:
            return original(self, arn, *arguments)
        _, cluster, addon, _ = arn.split("/")
        return on_tags(_addons(self, cluster)[addon]["tags"], *arguments)

    setattr(backend, name, extended)


def _addons(backend: Any, cluster: str) -> dict[str, Answer]:
    addons: dict[str, Answer] = vars(backend.describe_cluster(cluster)).setdefault("emulated_addons", {})
    return addons


def _cluster_and_name(call: Any) -> tuple[str, str]:
    _, _, cluster, _, name, *_ = [*map(unquote, call.path.split("/")), ""]
    return cluster, name or call._get_param("addonName")


def _refuse(code: int, kind: str, message: str) -> Exception:
    from moto.core.exceptions import JsonRESTError

    error = JsonRESTError(kind, message)
    error.code = code
    return error


def _addon(call: Any) -> Answer:
    cluster, name = _cluster_and_name(call)
    if name not in _addons(call.eks_backend, cluster):
        raise _refuse(404, "ResourceNotFoundException", f"No addon: {name} found in cluster: {cluster}")
    return _addons(call.eks_backend, cluster)[name]


def _settings(call: Any) -> Answer:
    body = json.loads(call.body)
    return {name: body[name] for name in _SETTINGS if name in body} | {"modifiedAt": time.time()}


def create_addon(call: Any) -> Answer:
    cluster, name = _cluster_and_name(call)
    addons = _addons(call.eks_backend, cluster)
    if name in addons:
        raise _refuse(409, "ResourceInUseException", "Addon already exists.")
    account = f"arn:{call.partition}:eks:{call.region}:{call.current_account}"
    addons[name] = {
        "addonName": name,
        "clusterName": cluster,
        "addonArn": f"{account}:addon/{cluster}/{name}/{uuid.uuid4()}",
        "addonVersion": _VERSION,
        "status": "ACTIVE",
        "health": {"issues": []},
        "createdAt": time.time(),
        "tags": json.loads(call.body).get("tags") or {},
    } | _settings(call)
    return {"addon": addons[name]}


def describe_addon(call: Any) -> Answer:
    return {"addon": _addon(call)}


def update_addon(call: Any) -> Answer:
    _addon(call).update(_settings(call))
    return {"update": {"id": str(uuid.uuid4()), "status": "InProgress", "type": "AddonUpdate"}}


def describe_update(call: Any) -> Answer:
    return {"update": {"id": call.path.rpartition("/")[2], "status": "Successful"}}


def delete_addon(call: Any) -> Answer:
    addon = _addon(call)
    return {
        "addon": _addons(call.eks_backend, addon["clusterName"]).pop(addon["addonName"])
        | {"status": "DELETING"}
    }


def list_addons(call: Any) -> Answer:
    return {"addons": list(_addons(call.eks_backend, _cluster_and_name(call)[0]))}


def describe_addon_versions(call: Any) -> Answer:
    compatibility = {"clusterVersion": call._get_param("kubernetesVersion") or "1.34", "defaultVersion": True}
    versions = [{"addonVersion": _VERSION, "compatibilities": [compatibility]}]
    return {"addons": [{"addonName": call._get_param("addonName") or "vpc-cni", "addonVersions": versions}]}


def describe_addon_configuration(call: Any) -> Answer:
    name = call._get_param("addonName")
    known = Path(__file__).with_name("vpc-cni.schema.json")
    schema = known.read_text() if name == "vpc-cni" else '{"type": "object"}'
    return {"addonName": name, "addonVersion": call._get_param("addonVersion"), "configurationSchema": schema}
