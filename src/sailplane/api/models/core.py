"""The list of Crossplane's own kinds, whose CRDs every control plane installs."""

from sailplane.api.models import (
    activation,
    composition,
    environment,
    images,
    operations,
    packages,
    runtime,
    stores,
    usages,
    xrd,
)

CORE_KINDS = (
    xrd.KIND,
    environment.KIND,
    stores.KIND,
    *composition.KINDS,
    *activation.KINDS,
    *usages.KINDS,
    *operations.KINDS,
    *packages.KINDS,
    *runtime.KINDS,
    *images.KINDS,
)
