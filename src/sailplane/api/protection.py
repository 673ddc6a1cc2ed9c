"""The annotation that protects an object of any kind from deletion.

The API server enforces it by itself, so it holds while the controller is down.
"""

from sailplane.api.objects import Obj, annotations_of

PROTECT = "sailplane.dev/protect"
PROTECTED = f"It is protected by the annotation {PROTECT}. Remove that to delete it."

PROTECTED_BY = "sailplane.dev/protected-by"
"""On all that lies beneath a protected claim or XR. Their controllers write it, and it names that object."""

_NAME = "sailplane-protect"


def protection_of(obj: Obj) -> str:
    """What protects the object, as a message. Any value but "false" does, so "yes" cannot lose a database."""
    annotations = annotations_of(obj)
    if annotations.get(PROTECT, "false") != "false":
        return PROTECTED
    if above := annotations.get(PROTECTED_BY):
        return f"It is protected by the annotation {PROTECT} of {above}. Remove that to delete it."
    return ""


def is_protected(obj: Obj) -> bool:
    return bool(protection_of(obj))


def protection_policy() -> list[Obj]:
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": _NAME}}
    deletions = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["DELETE"]}
    allowed = (
        f"oldObject == null || oldObject.metadata.?annotations[?'{PROTECT}'].orValue('false') == 'false'"
    )
    policy = {
        "matchConstraints": {"resourceRules": [deletions]},
        "validations": [{"expression": allowed, "message": PROTECTED, "reason": "Forbidden"}],
    }
    binding = {"policyName": _NAME, "validationActions": ["Deny"]}
    return [
        header | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        header | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]
