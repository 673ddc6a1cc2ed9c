"""Turns an RBAC denial into a hint with the commands that grant the missing permission."""

import re
from collections.abc import Sequence

from sailplane.api.roles import aggregate_to

_REFUSAL = re.compile(r'User "([^"]+)" cannot \w+ resource "([^"/]+)[^"]*" in API group "([^"]*)"')


def with_rbac_hint(error: Exception, verbs: Sequence[str]) -> str:
    """The error's text or, for an RBAC denial, a hint that grants all `verbs`, whichever of them was denied."""
    found = _REFUSAL.search(str(error))
    if found is None:
        return str(error)
    user, plural, group = found.groups()
    account = re.sub(r"^system:serviceaccount:(.+):(.+)$", r"the ServiceAccount \2 of the namespace \1", user)
    resource = f"{plural}.{group}" if group else plural
    role, (label,) = f"crossplane:grant:{resource}", aggregate_to("crossplane")
    return (
        f"{account} lacks permissions: it needs to {', '.join(verbs)} {resource}. "
        f"Grant them with `kubectl create clusterrole {role} --verb={','.join(verbs)} --resource={resource}` "
        f"and `kubectl label clusterrole {role} {label}=true`"
    )
