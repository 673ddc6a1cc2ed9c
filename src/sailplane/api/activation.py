"""Activating a ManagedResourceDefinition (MRD), which installs the CRD of a provider's kind."""

from sailplane.api.kinds import MRD
from sailplane.api.lookups import CRDS_BY_KIND
from sailplane.api.objects import GVK, Obj, dig
from sailplane.api.reads import Reader
from sailplane.api.writes import Patch

KIND_LABEL = "sailplane.dev/kind"
"""A label on the MRDs of built-in providers, so that a client can select one among thousands."""

ACTIVE = {"spec": {"state": "Active"}}


def is_activated(mrd: Obj | None) -> bool:
    return bool(dig(mrd, "spec", "state") == "Active")


def activation(mrd: Obj) -> Patch:
    return Patch(mrd, ACTIVE, "sailplane-activation", conditional=False)


async def definition_of(gvk: GVK, reader: Reader) -> Obj | None:
    return next(iter(await reader.lookup(MRD, CRDS_BY_KIND, str(gvk))), None)
