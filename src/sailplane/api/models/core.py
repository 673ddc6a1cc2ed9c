"""The kinds that every control plane serves."""

from sailplane.api.models import composition, packages, xrd

CORE_KINDS = (xrd.KIND, composition.KIND, *packages.KINDS)
