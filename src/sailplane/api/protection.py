"""The annotation that protects an object of any kind from deletion.

The API server enforces it by itself, so it holds while the controller is down.
"""

from sailplane.api.objects import Obj, annotations_of

PROTECT = "sailplane.dev/protect"
PROTECTED = f"It is protected by the annotation {PROTECT}. Remove that to delete it."

_NAME = "sailplane-protect"


def is_protected(obj: Obj) -> bool:
    """Any value but "false" protects, so that "True" or "yes" cannot lose a database."""
    return annotations_of(obj).get(PROTECT, "false") != "false"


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
