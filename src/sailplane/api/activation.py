"""Asking for the CRD of a managed kind that a provider offers."""

from sailplane.api.kinds import MRD
from sailplane.api.lookups import CRDS_BY_KIND
from sailplane.api.objects import GVK, Obj, dig
from sailplane.api.reads import Reader
from sailplane.api.writes import Patch

KIND_LABEL = "sailplane.dev/kind"
"""On the definitions of built-in providers, so that a client can find one among thousands."""

ACTIVE = {"spec": {"state": "Active"}}


def is_activated(mrd: Obj | None) -> bool:
    return bool(dig(mrd, "spec", "state") == "Active")


def activation(mrd: Obj) -> Patch:
    return Patch(mrd, ACTIVE, "sailplane-activation", conditional=False)


async def definition_of(gvk: GVK, reader: Reader) -> Obj | None:
    return next(iter(await reader.lookup(MRD, CRDS_BY_KIND, str(gvk))), None)
