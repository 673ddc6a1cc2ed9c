"""function-auto-ready: a composed resource is ready when its observed state says so.

It judges only the resources that earlier steps left undecided: by the input's CEL expression for the kind, or else by
their Ready condition. Standard Kubernetes kinds without that condition are judged by `_CHECKS`.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from sailplane.api.conditions import READY, is_true
from sailplane.api.objects import GVK, Obj, dig
from sailplane.builtin.functions.cel import evaluate_on_object
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section, input_of, with_warnings
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.pipeline.contract import Request, Response, Severity, State, StepResult

_INLINE, _FROM_CONTEXT = "celHealthCheckCustomization", "celHealthCheckCustomizationFrom"


async def run(request: Request, host: Host) -> Response:
    ignores_input = host.is_before("0.7.0")
    root = input_of(request, "ttl", _INLINE, _FROM_CONTEXT, ignores_unknown=ignores_input)
    expressions = {}
    with root.tolerating("The input is ignored.") if ignores_input else nullcontext():
        # `ttl` limits how long a response may be cached. We never cache this function's, so it is only validated.
        root.duration("ttl")
        expressions = _expressions(root, request)
    resources, results = dict(request.desired.resources), []
    for name, observed in request.observed.resources.items():
        if name not in resources or resources[name].ready is not None:
            continue
        ready: bool | None = _is_ready(observed.resource) or None
        if expressions and (expression := expressions.get("_".join(GVK.of(observed.resource)))):
            try:
                ready = await evaluate_on_object(expression, observed.resource, host.sandbox)
            except SailplaneError as error:
                results.append(StepResult(Severity.WARNING, f"{name}: {error}"))
        resources[name] = replace(resources[name], ready=ready)
    response = Response(State(request.desired.composite, resources), request.context, results)
    return with_warnings(response, root.warnings)


def _expressions(root: Section, request: Request) -> dict[str, str]:
    """The input's CEL health checks, keyed by `group_version_Kind`."""
    shared = None
    if root.get(_FROM_CONTEXT, str, ""):
        with root.tolerating("It is ignored."):
            shared = fieldpath.lookup(dict(request.context), root.field_path(_FROM_CONTEXT))
    entries = shared.items() if isinstance(shared, dict) else ()
    found = {key: text for key, text in entries if isinstance(text, str)}
    inline = root.child(_INLINE)
    for key in inline.fields:
        found[key] = inline.get(key, str, "")
        if not found[key]:
            inline.warn(key, "is empty, and is ignored")
    return found


def _is_ready(obj: Obj) -> bool:
    check = _CHECKS.get((obj.get("apiVersion", ""), obj.get("kind", "")))
    return is_true(obj, READY) or (check is not None and check(obj))


def _count(obj: Obj, counter: str) -> int:
    """A counter in the status. The API server leaves out a counter that is zero."""
    return dig(obj, "status", counter) or 0


def _replicas(obj: Obj) -> int:
    replicas: int | None = dig(obj, "spec", "replicas")
    return 1 if replicas is None else replicas


def _all_count(obj: Obj, wanted: int, *counters: str) -> bool:
    return all(_count(obj, counter) == wanted for counter in counters)


def _deployment(obj: Obj) -> bool:
    return _all_count(obj, _replicas(obj), "updatedReplicas", "availableReplicas") and is_true(
        obj, "Available"
    )


def _stateful_set(obj: Obj) -> bool:
    revision = dig(obj, "status", "currentRevision")
    rolled_out = revision is not None and revision == dig(obj, "status", "updateRevision")
    return rolled_out and _all_count(obj, _replicas(obj), "readyReplicas", "currentReplicas")


def _daemon_set(obj: Obj) -> bool:
    # A new DaemonSet reports that it wants no pods, so zero proves nothing.
    wanted = _count(obj, "desiredNumberScheduled")
    return wanted > 0 and _all_count(obj, wanted, "numberReady", "updatedNumberScheduled", "numberAvailable")


def _replica_set(obj: Obj) -> bool:
    is_current = _count(obj, "observedGeneration") >= (dig(obj, "metadata", "generation") or 0)
    return (
        is_current
        and not is_true(obj, "ReplicaFailure")
        and _count(obj, "availableReplicas") >= _replicas(obj)
    )


def _job(obj: Obj) -> bool:
    return is_true(obj, "Complete") and not is_true(obj, "Failed") and not is_true(obj, "Suspended")


def _cron_job(obj: Obj) -> bool:
    if dig(obj, "spec", "suspend"):
        return True
    scheduled, succeeded = dig(obj, "status", "lastScheduleTime"), dig(obj, "status", "lastSuccessfulTime")
    # The API server writes times in UTC and at one length, so they sort as text.
    return bool(scheduled and (dig(obj, "status", "active") or (succeeded or "") >= scheduled))


def _autoscaler(obj: Obj) -> bool:
    failures = ("FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")
    is_scaling = is_true(obj, "ScalingActive") or is_true(obj, "ScalingLimited")
    return is_scaling and not any(is_true(obj, failure) for failure in failures)


def _has_address(obj: Obj) -> bool:
    return bool(dig(obj, "status", "loadBalancer", "ingress"))


_CHECKS: dict[tuple[str, str], Callable[[Obj], bool]] = {
    **{("v1", kind): lambda _: True for kind in ("ConfigMap", "Namespace", "Secret", "ServiceAccount")},
    ("v1", "PersistentVolumeClaim"): lambda obj: dig(obj, "status", "phase") == "Bound",
    ("v1", "Pod"): lambda obj: dig(obj, "status", "phase") == "Succeeded",
    ("v1", "Service"): lambda obj: dig(obj, "spec", "type") != "LoadBalancer" or _has_address(obj),
    ("apps/v1", "DaemonSet"): _daemon_set,
    ("apps/v1", "Deployment"): _deployment,
    ("apps/v1", "ReplicaSet"): _replica_set,
    ("apps/v1", "StatefulSet"): _stateful_set,
    ("autoscaling/v2", "HorizontalPodAutoscaler"): _autoscaler,
    ("batch/v1", "CronJob"): _cron_job,
    ("batch/v1", "Job"): _job,
    ("networking.k8s.io/v1", "Ingress"): _has_address,
}
