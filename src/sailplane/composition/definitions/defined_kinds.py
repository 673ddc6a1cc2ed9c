"""An XRD defines up to two kinds, its XR and its claim. Each has a CRD, a finalizer and a condition."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sailplane.api.conditions import Condition
from sailplane.api.objects import Obj, name_of
from sailplane.api.xrd.crds import GeneratedCrd, claim_crd, claim_crd_name, composite_crd, with_stores


@dataclass(frozen=True, slots=True)
class DefinedKind:
    noun: str
    plural: str
    condition: str
    reason_suffix: str
    finalizer: str
    crd_name: Callable[[Obj], str]
    generate: Callable[[Obj], GeneratedCrd]

    @property
    def status_field(self) -> str:
        return f"c{self.reason_suffix[1:]}Type"

    def with_stores(self) -> "DefinedKind":
        return replace(self, generate=lambda xrd: with_stores(self.generate(xrd), xrd))

    def working(self, message: str) -> Condition:
        return Condition(self.condition, True, f"Watching{self.reason_suffix}", message)

    def failing(self, reason: str, message: str) -> Condition:
        return Condition(self.condition, False, reason, message)

    def terminating(self, message: str) -> Condition:
        return self.failing(f"Terminating{self.reason_suffix}", message)


COMPOSITES = DefinedKind(
    "composite",
    "composite resources",
    "Established",
    "CompositeResource",
    "defined.apiextensions.crossplane.io",
    name_of,
    composite_crd,
)
CLAIMS = DefinedKind(
    "claim",
    "claims",
    "Offered",
    "CompositeResourceClaim",
    "offered.apiextensions.crossplane.io",
    claim_crd_name,
    claim_crd,
)
