"""A revision's runtime configuration, always in the form of a DeploymentRuntimeConfig's spec."""

from sailplane.api.kinds import CONTROLLER_CONFIG, RUNTIME_CONFIG
from sailplane.api.objects import GVK, Obj, annotations_of, clone, dig
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged

CONTAINER = "package-runtime"
_OF_CONTAINER = ("image", "imagePullPolicy", "args", "env", "envFrom", "ports", "resources", "volumeMounts")


def config_name(revision: Obj, override: str = "") -> str:
    return override or dig(revision, "spec", "runtimeConfigRef", "name") or "default"


async def read_config(revision: Obj, override: str, reader: Reader) -> Obj:
    """The revision's runtime config, or the one named `override`, with any ControllerConfig merged on top."""
    name = config_name(revision, override)
    config = dig(await _find(RUNTIME_CONFIG, name, reader, is_optional=name == "default"), "spec") or {}
    if older := dig(revision, "spec", "controllerConfigRef", "name"):
        config = _with_controller_config(config, await _find(CONTROLLER_CONFIG, older, reader))
    return clone(config)


def pod_spec(config: Obj) -> Obj:
    return dig(config, "deploymentTemplate", "spec", "template", "spec") or {}


def object_from(config: Obj, gvk: GVK, name: str, namespace: str) -> Obj:
    """An object with only metadata, taken from the config's template such as `serviceTemplate`. `name` is a default."""
    template = f"{gvk.kind[0].lower()}{gvk.kind[1:]}Template"
    metadata = {"name": name} | (dig(config, template, "metadata") or {}) | {"namespace": namespace}
    return {"apiVersion": gvk.api_version, "kind": gvk.kind, "metadata": metadata}


def account_name(deployment: Obj) -> str:
    return dig(deployment, "spec", "template", "spec", "serviceAccountName") or ""


def container_in(pod: Obj) -> Obj:
    return next((each for each in pod.get("containers") or () if each.get("name") == CONTAINER), {})


def others_in(pod: Obj) -> list[Obj]:
    return [each for each in pod.get("containers") or () if each.get("name") != CONTAINER]


async def _find(gvk: GVK, name: str, reader: Reader, *, is_optional: bool = False) -> Obj:
    found = await reader.get(gvk, name)
    if found is None and not is_optional:
        raise SailplaneError(f"The {gvk.kind} {name} does not exist. Create it, or name another.")
    return found or {}


def _with_controller_config(config: Obj, older: Obj) -> Obj:
    pod = dict(older.get("spec") or {})
    container = {key: pod.pop(key) for key in (*_OF_CONTAINER, "securityContext") if key in pod}
    template = {"metadata": pod.pop("metadata", None) or {}}
    deployment = {"replicas": pod.pop("replicas")} if "replicas" in pod else {}
    if "podSecurityContext" in pod:
        pod["securityContext"] = pod.pop("podSecurityContext")
    before = pod_spec(config)
    pod["containers"] = [container_in(before) | container | {"name": CONTAINER}, *others_in(before)]
    changes: Obj = {"deploymentTemplate": {"spec": deployment | {"template": template | {"spec": pod}}}}
    # A ControllerConfig's annotations go on the ServiceAccount, where they can bind a cloud identity.
    if copied := {k: v for k, v in annotations_of(older).items() if "kubectl.kubernetes.io/" not in k}:
        changes["serviceAccountTemplate"] = {"metadata": {"annotations": copied}}
    return merged(config, changes)
