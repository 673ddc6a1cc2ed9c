"""Lets a test trigger AWS's own events by `POST /_sailplane/aws/EVENT`. See docs/aws-emulator.md."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sailplane.local.emulator.aws.services import rds
from sailplane.local.emulator.aws.services.eks.clusters import use_api_server
from sailplane.local.emulator.aws.services.eks.common import parts
from sailplane.local.emulator.aws.versions import is_older


class ControlError(Exception):
    """The request cannot be carried out. The message says why."""


@dataclass(frozen=True)
class _Kind:
    resources: Callable[[Any], dict[str, Any]]  # From moto's backend to its resources by ID.
    state: str
    version: str = ""


def _in_clusters(backend: Any, resources: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    return {
        f"{cluster.name}:{name}": resource
        for cluster in backend.clusters.values()
        for name, resource in resources(cluster).items()
    }


_KINDS = {
    "Table.dynamodb": _Kind(lambda b: b.tables, "held_status"),
    "NATGateway.ec2": _Kind(lambda b: b.nat_gateways, "state"),
    "Subnet.ec2": _Kind(lambda b: {each.id: each for each in b.describe_subnets()}, "state"),
    "TransitGateway.ec2": _Kind(lambda b: b.transit_gateways, "state"),
    "VPC.ec2": _Kind(lambda b: b.vpcs, "state"),
    "VPCEndpoint.ec2": _Kind(lambda b: b.vpc_end_points, "state"),
    "Addon.eks": _Kind(lambda b: _in_clusters(b, lambda c: parts(c, "addons")), "status", "addonVersion"),
    "Cluster.eks": _Kind(lambda b: b.clusters, "status", "version"),
    "NodeGroup.eks": _Kind(lambda b: _in_clusters(b, lambda c: c.nodegroups), "status", "version"),
    "Cluster.elasticache": _Kind(lambda b: b.cache_clusters, "cache_cluster_status", "engine_version"),
    "ReplicationGroup.elasticache": _Kind(lambda b: b.replication_groups, "status", "engine_version"),
    "Cluster.rds": _Kind(lambda b: b.clusters, "held_status", "engine_version"),
    "Instance.rds": _Kind(lambda b: b.databases, "status", "engine_version"),
}
_DATABASES = ("Cluster.rds", "Instance.rds")


def _backend(service: Any, region: str) -> Any:
    from moto.backends import get_backend
    from moto.core.models import DEFAULT_ACCOUNT_ID

    try:
        return get_backend(service)[DEFAULT_ACCOUNT_ID][region]
    except KeyError:
        raise ControlError(f"region: {service} has no region {region}") from None


def _find(kind: str, id: str, region: str, among: Any = _KINDS) -> Any:
    if kind not in among:
        raise ControlError(f"kind: expected one of {', '.join(among)}, found {kind}")
    resources = _KINDS[kind].resources(_backend(kind.partition(".")[2], region))
    if id not in resources:
        raise ControlError(f"id: there is no {kind} {id} in {region}")
    return resources[id]


def _get(resource: Any, field: str) -> Any:
    return resource[field] if isinstance(resource, dict) else getattr(resource, field)


def _set(resource: Any, field: str, value: Any) -> None:
    if isinstance(resource, dict):
        resource[field] = value
    else:
        setattr(resource, field, value)


def _set_state(kind: str, id: str, state: str, region: str) -> None:
    _set(_find(kind, id, region), _KINDS[kind].state, state)


def _run_maintenance(kind: str, id: str, region: str) -> None:
    rds.apply_pending(_find(kind, id, region, _DATABASES))


def _upgrade(kind: str, id: str, version: str, region: str) -> None:
    resource = _find(kind, id, region, [name for name, each in _KINDS.items() if each.version])
    if kind == "Instance.rds":
        resource = getattr(resource, "cluster", resource)  # The members of a cluster have its version.
    current = _get(resource, _KINDS[kind].version) or ""
    if is_older(version, current) or version == current:
        raise ControlError(f"version: {version} is not newer than {current}")
    if kind in _DATABASES and not rds.is_minor_upgrade(resource, version):
        raise ControlError(f"version: {version} is not a minor upgrade of {current}")
    _set(resource, _KINDS[kind].version, version)


def _autoscale_storage(kind: str, id: str, region: str) -> None:
    instance = _find(kind, id, region, ["Instance.rds"])
    if not instance.max_allocated_storage:
        raise ControlError(f"id: {id} has no MaxAllocatedStorage above its storage, so AWS would not grow it")
    instance.allocated_storage = rds.next_storage_size(instance)


def _use_api_server(endpoint: str, certificate_authority: str, region: str) -> None:
    use_api_server(_backend("eks", region), endpoint, certificate_authority)


_EVENTS: dict[str, Callable[..., None]] = {
    "set-state": _set_state,
    "run-maintenance": _run_maintenance,
    "upgrade": _upgrade,
    "autoscale-storage": _autoscale_storage,
    "use-api-server": _use_api_server,
}


def trigger(event: str, fields: Any) -> None:
    from moto.core.exceptions import ServiceException

    if event not in _EVENTS:
        raise ControlError(f"expected one of the events {', '.join(_EVENTS)}, found {event}")
    names = list(inspect.signature(_EVENTS[event]).parameters)
    fields = {"region": "us-east-1"} | fields if isinstance(fields, dict) else {}
    if set(fields) != set(names) or not all(isinstance(value, str) for value in fields.values()):
        raise ControlError(f"{event} takes application/json with these strings: {', '.join(names)}")
    try:
        _EVENTS[event](**fields)
    except ServiceException as refused:
        raise ControlError(str(refused)) from None
