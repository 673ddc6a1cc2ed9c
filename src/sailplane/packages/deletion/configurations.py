"""Decides when a deleted Configuration may lose its finalizer, after which its XRDs are garbage-collected."""

from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import Obj
from sailplane.api.ownership import is_orphaning
from sailplane.api.reads import Reader
from sailplane.api.safety.cascades import approval_patch, deletion_objection, objects_at_risk, xrds_of
from sailplane.api.writes import Patch
from sailplane.packages.types import MANAGER


@dataclass(frozen=True, slots=True)
class ConfigurationRemoval:
    waiting: str = ""
    """Why the deletion is blocked; empty if it may proceed."""
    approvals: Sequence[Patch] = ()
    """For each XRD whose deletion destroys data, a patch that approves it, as the user did for the Configuration."""


async def plan_configuration_removal(configuration: Obj, reader: Reader) -> ConfigurationRemoval:
    xrds = [] if is_orphaning(configuration) else await xrds_of(configuration, reader)
    try:
        by_xrd = [(xrd, await objects_at_risk(xrd, reader)) for xrd in xrds]
    except (Forbidden, KindNotServed) as error:
        return ConfigurationRemoval(f"Cannot tell yet whether data would go with its XRDs: {error}")
    if found := deletion_objection(configuration, [each for _, stakes in by_xrd for each in stakes]):
        return ConfigurationRemoval(
            f"Nothing is deleted. {found.message} To keep them, delete it again with --cascade=orphan."
        )
    approvals = [approval_patch(xrd, stakes, MANAGER) for xrd, stakes in by_xrd if stakes]
    return ConfigurationRemoval(approvals=approvals)
