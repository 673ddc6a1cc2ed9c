"""Explains why a Deployment's pods do not run, from their status and their logs."""

from contextlib import suppress

from sailplane.api.conditions import conditions_of, find_condition, is_true
from sailplane.api.errors import ApiError
from sailplane.api.kinds import POD
from sailplane.api.objects import Obj, dig, name_of, namespace_of
from sailplane.formats.excerpts import last_lines
from sailplane.kube.client import Client
from sailplane.programs.memory import out_of_memory

STARTING = "It is starting."
_NORMAL_WAITS = ("ContainerCreating", "PodInitializing")


def is_available(deployment: Obj) -> bool:
    """Whether the current template has rolled out. An old pod that runs on while the new one fails does not count."""
    status, wanted = deployment.get("status") or {}, deployment["spec"]["replicas"]
    is_current = status.get("observedGeneration") == deployment["metadata"]["generation"]
    has_rolled = status.get("updatedReplicas", 0) >= status.get("replicas", 0) or not wanted
    return is_current and has_rolled and is_true(deployment, "Available")


async def why_unavailable(client: Client, deployment: Obj) -> str:
    """Why the pods do not run. They are listed without a cache: a cluster has thousands, and this is rarely needed."""
    labels = deployment["spec"]["selector"]["matchLabels"]
    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    pods = (await client.list(POD, namespace_of(deployment), selector)).items
    for pod in sorted(pods, key=lambda each: each["metadata"]["creationTimestamp"], reverse=True):
        if cause := await _pod_problem(client, pod):
            return cause
    refused = find_condition(deployment, "ReplicaFailure")
    return f"Its pod cannot be created: {refused.get('message')}" if refused else STARTING


async def _pod_problem(client: Client, pod: Obj) -> str:
    for condition in conditions_of(pod):
        if condition.get("type") == "PodScheduled" and condition.get("status") == "False":
            return f"Its pod cannot be placed: {condition.get('message')}"
    limits = {each["name"]: dig(each, "resources", "limits", "memory") for each in pod["spec"]["containers"]}
    status = pod.get("status") or {}
    states = [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
    for container in (each for each in states if not each.get("ready")):
        waiting, now_ended = dig(container, "state", "waiting") or {}, dig(container, "state", "terminated")
        ended = now_ended or dig(container, "lastState", "terminated") or {}
        if ended.get("reason") == "OOMKilled":
            return out_of_memory(limits.get(container["name"]))
        if ended:
            text = ended.get("message", "")
            with suppress(ApiError):
                previous = "" if now_ended else "true"
                options = {"container": container["name"], "tailLines": 20, "previous": previous}
                log = client.log(name_of(pod), namespace_of(pod), options)
                text = "".join([line async for line in log]) or text
            return (
                f"Its container {container['name']} exited with status {ended['exitCode']}.{last_lines(text)}"
            )
        if waiting.get("reason") not in (None, *_NORMAL_WAITS):
            return f"Its container {container['name']} cannot start: {waiting.get('message') or waiting['reason']}"
    return ""
