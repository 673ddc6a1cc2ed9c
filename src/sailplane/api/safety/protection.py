"""The annotation that protects an object of any kind from deletion.

The API server enforces it by itself, so it holds while the controller is down.
"""

from sailplane.api.objects import Obj, Ref, annotations_of
from sailplane.api.writes import Patch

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
        return _protected_by(above)
    return ""


def _protected_by(above: str) -> str:
    return f"It is protected by the annotation {PROTECT} of {above}. Remove that to delete it."


def is_protected(obj: Obj) -> bool:
    return bool(protection_of(obj))


def protector_of(parent: Obj) -> str | None:
    """The value of `PROTECTED_BY` for what lies beneath a claim or an XR."""
    return annotations_of(parent).get(PROTECTED_BY) or (str(Ref.of(parent)) if is_protected(parent) else None)


def inherited_protection(parent: Obj) -> dict[str, str]:
    """The annotations with which a child is created, so that it is never without protection."""
    return {PROTECTED_BY: protector} if (protector := protector_of(parent)) else {}


def protection_patch(parent: Obj, child: Obj, manager: str) -> Patch | None:
    """Gives a child its parent's protection, or lifts it. An apply cannot lift what another manager shares."""
    if (protector := protector_of(parent)) == annotations_of(child).get(PROTECTED_BY):
        return None
    return Patch(child, {"metadata": {"annotations": {PROTECTED_BY: protector}}}, manager, conditional=False)


def protection_policy() -> list[Obj]:
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": _NAME}}
    deletions = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["DELETE"]}
    allowed = (
        f"oldObject == null || oldObject.metadata.?annotations[?'{PROTECT}'].orValue('false') == 'false'"
    )
    # A Deployment copies its annotations to its ReplicaSets, and never takes them off the old ones.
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
