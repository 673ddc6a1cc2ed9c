"""Starts the package controllers.

A package's controller keeps its revisions, the active revision's controller installs its CRDs, and the
CRDs' controller runs a managed controller for each. They meet only through those objects.
"""

from functools import partial

from sailplane.api.kinds import ACTIVATION_POLICY, COMPOSITION, MRD
from sailplane.api.objects import CRD
from sailplane.builtin.table import Builtins
from sailplane.engine.contract import Controller, Controllers
from sailplane.packages import activation
from sailplane.packages.crds import Installer
from sailplane.packages.deletion_protection import reconcile_protection
from sailplane.packages.function_revision import reconcile_function_revision
from sailplane.packages.package import reconcile_package
from sailplane.packages.provider_revision import ProviderRevisions
from sailplane.packages.serving import ServedKinds
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import FUNCTIONS, PROVIDERS

__all__ = ["PackageSettings", "start"]


def start(controllers: Controllers, builtins: Builtins, settings: PackageSettings) -> None:
    installer = Installer(builtins, settings)
    for gvk, reconcile in (
        (PROVIDERS.gvk, partial(reconcile_package, PROVIDERS, installer)),
        (FUNCTIONS.gvk, partial(reconcile_package, FUNCTIONS, installer)),
        (PROVIDERS.revision, ProviderRevisions(builtins, installer, settings).reconcile),
        (FUNCTIONS.revision, reconcile_function_revision),
        (MRD, activation.reconcile_definition),
        (ACTIVATION_POLICY, activation.reconcile_policy),
        (COMPOSITION, activation.reconcile_composition),
        (CRD, ServedKinds(controllers, builtins, settings).reconcile),
    ):
        controllers.start(Controller(f"packages/{gvk.kind.lower()}", gvk, reconcile))
    if settings.protect_providers:
        protect = partial(reconcile_protection, settings.usage_interval)
        controllers.start(Controller("packages/protection", CRD, protect))
