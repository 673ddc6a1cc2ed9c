"""How a plan is made."""

from dataclasses import dataclass

from sailplane.api.objects import Identity
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.managed.provider import ProviderSettings


@dataclass(frozen=True, slots=True)
class PlanSettings:
    providers: ProviderSettings
    functions: FunctionSettings
    namespace: str = "default"
    home: str = "crossplane-system"
    refresh: bool = True
    delete: bool = False
    trusts_files: bool = False
    """Whether the files may run programs and say where credentials go. See `trust`."""
    project_objects: frozenset[Identity] = frozenset()
    """The objects that come from a project. They take the place of those that its installed package has applied."""
    is_for_apply: bool = False
    """Whether `sailplane apply` will apply the files. If not, a GitOps tool may, and remove the fields that it owns."""
