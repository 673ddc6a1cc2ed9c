"""The RBAC manager: the roles that packages and XRDs need."""
