"""Validating webhooks, as the controllers' packages offer them to the server."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from sailplane.api.objects import GVK, Obj

CONFIGURATION = GVK("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration")
NO_USAGES = "crossplane-no-usages"
VALIDATION = "crossplane"
"""The names of the two configurations, which are all that the controller may write."""


@dataclass(frozen=True, slots=True)
class Ruling:
    refusal: str = ""
    code: int = 403
    warnings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Webhook:
    configuration: str
    name: str
    path: str
    matching: Obj
    """Its rules, selectors and failure policy, as in the configuration."""
    judge: Callable[[Obj], Awaitable[Ruling]]
    """It is given the request of an AdmissionReview."""


def rule(group: str, resource: str, *operations: str, version: str = "*") -> Obj:
    return {"apiGroups": [group], "apiVersions": [version], "resources": [resource], "operations": operations}
