"""The annotation that protects an object of any kind from deletion.

A ValidatingAdmissionPolicy enforces it, so it also works while the controller is down.
"""

from sailplane.api.objects import Obj, Ref, annotations_of
from sailplane.api.writes import Patch

PROTECT = "sailplane.dev/protect"
PROTECTED = f"It is protected by the annotation {PROTECT}. Remove that to delete it."

PROTECTED_BY = "sailplane.dev/protected-by"
"""Set by the controllers on every descendant of a protected claim or XR. The value names that claim or XR."""

_NAME = "sailplane-protect"


def protection_of(obj: Obj) -> str:
    """Why the object is protected, or "" if it is not. Any value but "false" protects, so "yes" works too."""
    annotations = annotations_of(obj)
    if annotations.get(PROTECT, "false") != "false":
        return PROTECTED
    return _protected_by(above) if (above := annotations.get(PROTECTED_BY)) else ""


def _protected_by(above: str) -> str:
    return f"It is protected by the annotation {PROTECT} of {above}. Remove that to delete it."


def is_protected(obj: Obj) -> bool:
    return bool(protection_of(obj))


def protector_of(parent: Obj) -> str | None:
    """The value of `PROTECTED_BY` that the children of a claim or an XR should have."""
    return annotations_of(parent).get(PROTECTED_BY) or (str(Ref.of(parent)) if is_protected(parent) else None)


def inherited_protection(parent: Obj) -> dict[str, str]:
    """The annotations with which a child is created, so that it is never without protection."""
    return {PROTECTED_BY: protector} if (protector := protector_of(parent)) else {}


def protection_patch(parent: Obj, child: Obj, manager: str) -> Patch | None:
    """Copies the parent's protection to a child, or removes it.

    This is a patch because an apply cannot remove an annotation that another field manager also owns.
    """
    if (protector := protector_of(parent)) == annotations_of(child).get(PROTECTED_BY):
        return None
    return Patch(child, {"metadata": {"annotations": {PROTECTED_BY: protector}}}, manager, conditional=False)


def protection_policy() -> list[Obj]:
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": _NAME}}
    deletions = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["DELETE"]}
    allowed = (
        f"oldObject == null || oldObject.metadata.?annotations[?'{PROTECT}'].orValue('false') == 'false'"
    )
    # ReplicaSets are exempt: a Deployment copies its annotations to them, and never removes them from old ones.
    unmarked = (
        f"oldObject == null || oldObject.metadata.?annotations[?'{PROTECTED_BY}'].orValue('') == '' || "
        "(request.resource.group == 'apps' && request.resource.resource == 'replicasets')"
    )
    naming_it = "'" + _protected_by(f"' + oldObject.metadata.annotations['{PROTECTED_BY}'] + '") + "'"
    policy = {
        "matchConstraints": {"resourceRules": [deletions]},
        "validations": [
            {"expression": allowed, "message": PROTECTED, "reason": "Forbidden"},
            {"expression": unmarked, "messageExpression": naming_it, "reason": "Forbidden"},
        ],
    }
    binding = {"policyName": _NAME, "validationActions": ["Deny"]}
    return [
        header | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        header | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    ]
