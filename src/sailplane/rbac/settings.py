"""The RBAC manager's settings."""

from dataclasses import dataclass

from sailplane.rbac.base import ALLOWED_PERMISSIONS


@dataclass(frozen=True, slots=True)
class RbacSettings:
    namespace: str
    allowed_role: str = ALLOWED_PERMISSIONS
    """The ClusterRole that lists the extra permissions that a provider may request."""
    namespace_roles: bool = True
