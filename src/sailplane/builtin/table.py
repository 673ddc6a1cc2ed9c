"""The table that maps a package's image to its built-in implementation.

Only an image's repository counts: every tag and digest gets the same implementation, which is imported on first
use. An address with a scheme names a Terraform plugin or a Python entry point, and is never pulled.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from sailplane.errors import SailplaneError
from sailplane.formats.addresses import PYTHON, TERRAFORM, has_scheme, parse_entry_point, parse_plugin
from sailplane.formats.images import parse_image

if TYPE_CHECKING:  # These imports are slow, and commands such as `render` need no provider.
    from sailplane.builtin.providers.catalog.provider import CatalogProvider
    from sailplane.builtin.providers.catalog.strays import StrayFinder
    from sailplane.local.environment import Emulator
    from sailplane.managed.provider import Provider, ProviderSettings
    from sailplane.programs.memory import Allowance, Size

_PROVIDERS = "sailplane.builtin.providers"
_GITHUB = "ghcr.io"
_OWNERS = {
    **dict.fromkeys(("", "xpkg.upbound.io", "xpkg.crossplane.io"), ("upbound", "crossplane-contrib")),
    _GITHUB: ("crossplane-contrib",),
}
"""By registry, the accounts that publish the built-in packages. xpkg.crossplane.io is a gateway to GitHub's."""


@dataclass(frozen=True, slots=True)
class Family:
    """The provider packages that share one implementation."""

    name: str
    implementation: str
    """A `CatalogFamily` class if `is_catalog` is set, or else a function from `ProviderSettings` to `Provider`."""
    is_catalog: bool = False
    is_upbound: bool = False
    """Whether it is packaged as Upbound's official providers are, and has all of their kinds.

    Such a family has the packages `provider-family-<name>`, `provider-<name>-<service>` and `provider-<name>`,
    and API groups under `upbound.io`. Any other has only `provider-<name>`, and groups under `crossplane.io`.
    """
    is_split: bool = True
    """False for a family with `is_upbound` that has only the package `provider-<name>`."""
    keeps_images: bool = False
    """Whether earlier releases pulled its packages. Where they run from their images, only the user switches them."""
    retired: tuple[str, ...] = ()
    """The services that upstream once had. Their packages have no kinds, so that what depends on them installs."""
    emulator: str = ""
    """The import path of its `Emulator`."""
    part_of: str = ""
    """The family whose emulator and profile it shares, if they serve one cloud."""
    strays: str = ""
    """The import path of its `StrayFinder`, if its cloud can be searched by the owner tag."""
    plugins: tuple[str, ...] = ()
    """The Terraform providers whose state `import` reads with it, if their names are not the family's."""
    subjects: tuple[str, ...] = ()
    """The names, other than kinds, that `explain` accepts and passes to the family's `describe_subject`."""
    converts: bool = False
    """Whether its provider must convert between versions, because some of its kinds have several."""
    has_identity: bool = False
    """Whether its package needs a ServiceAccount even without a pod, for InjectedIdentity."""
    objects_name_endpoints: bool = False
    """Whether a managed resource, and not only its ProviderConfig, may say where requests go."""
    address: str = ""
    """For a `terraform://` or `python://` package: its address. Empty for the rows of `FAMILIES`."""

    @property
    def has_services(self) -> bool:
        return self.is_upbound and self.is_split

    @property
    def cloud(self) -> str:
        """The name in its flags for an emulator and a profile. Empty if it has none."""
        return self.part_of or (self.name if self.emulator else "")

    @property
    def package(self) -> str:
        """The package that holds the ProviderConfigs. Each service's package depends on it."""
        if self.address:
            return self.name
        return f"provider-family-{self.name}" if self.has_services else f"provider-{self.name}"

    @property
    def image(self) -> str:
        """The package that offers every kind of the family."""
        return (
            self.address or f"{'upbound' if self.is_upbound else 'crossplane-contrib'}/provider-{self.name}"
        )

    def has_group(self, group: str) -> bool:
        domain = "upbound.io" if self.is_upbound else "crossplane.io"
        return f".{group}".endswith((f".{self.name}.{domain}", f".{self.name}.m.{domain}"))


@dataclass(frozen=True, slots=True)
class ProviderPackage:
    name: str
    family: Family

    @property
    def is_service(self) -> bool:
        # `provider-<name>-beta` is another provider, with API groups of its own.
        pattern = rf"provider-{self.family.name}-(?!beta$)[a-z0-9]{{1,40}}"
        return self.family.has_services and bool(re.fullmatch(pattern, self.name))

    @property
    def is_retired(self) -> bool:
        return self.name.removeprefix(f"provider-{self.family.name}-") in self.family.retired


FAMILIES = (
    Family(
        "aws",
        f"{_PROVIDERS}.aws.family:AwsFamily",
        is_catalog=True,
        is_upbound=True,
        converts=True,
        emulator=f"{_PROVIDERS}.aws.programs:AWS_EMULATOR",
        strays=f"{_PROVIDERS}.aws.strays.finder:AwsStrayFinder",
        subjects=("addon",),
    ),
    Family(
        "gcp",
        f"{_PROVIDERS}.gcp.family:GcpFamily",
        is_catalog=True,
        is_upbound=True,
        converts=True,
        emulator=f"{_PROVIDERS}.gcp.programs:GCP_EMULATOR",
        keeps_images=True,
        retired=("cloudiot", "datastore", "tpu"),
        plugins=("google", "google-beta"),
    ),
    Family(
        "azure",
        f"{_PROVIDERS}.azure.family:AzureFamily",
        is_catalog=True,
        is_upbound=True,
        converts=True,
        emulator=f"{_PROVIDERS}.azure.programs:AZURE_EMULATOR",
        plugins=("azurerm",),
        keeps_images=True,
        retired=(
            "dbformariadb",
            "labservices",
            "logz",
            "media",
            "mixedreality",
            "storagepool",
            "timeseriesinsights",
        ),
    ),
    Family(
        "azuread",
        f"{_PROVIDERS}.azuread.family:AzureadFamily",
        is_catalog=True,
        is_upbound=True,
        converts=True,
        is_split=False,
        keeps_images=True,
        part_of="azure",
    ),
    Family("gitlab", f"{_PROVIDERS}.gitlab.family:GitlabFamily", is_catalog=True),
    Family("nop", f"{_PROVIDERS}.nop:NopProvider"),
    Family("kafka", f"{_PROVIDERS}.kafka.provider:KafkaProvider"),
    Family("confluent", f"{_PROVIDERS}.confluent:implementation", objects_name_endpoints=True),
    Family(
        "kubernetes", f"{_PROVIDERS}.kubernetes.provider:KubernetesProvider", converts=True, has_identity=True
    ),
    Family("helm", f"{_PROVIDERS}.helm.provider:HelmProvider", has_identity=True),
)
CLUSTER_IDENTITIES = {
    "AWSWebIdentityCredentials": ("aws", f"{_PROVIDERS}.aws.eks.identity:EksIdentity"),
    "AzureServicePrincipalCredentials": ("azure", f"{_PROVIDERS}.azure.aks_identity:AksIdentity"),
    "AzureWorkloadIdentityCredentials": ("azure", f"{_PROVIDERS}.azure.aks_identity:AksIdentity"),
    "GoogleApplicationCredentials": ("gcp", f"{_PROVIDERS}.gcp.gke_identity:GkeIdentity"),
}
"""By `spec.identity.type` of provider-kubernetes and provider-helm: the cloud, and its `CloudIdentity` class."""
REGISTRY_LOGINS = {
    "aws": ((".dkr.", ".dkr-"), f"{_PROVIDERS}.aws.registry_login:EcrLogin"),
    "azure": ((".azurecr.",), f"{_PROVIDERS}.azure.registry_login:AcrLogin"),
    "gcp": (("gcr.io", ".pkg.dev"), f"{_PROVIDERS}.gcp.registry_login:ArtifactRegistryLogin"),
}
"""By cloud: texts of which its registries' hosts have one, and the `CloudRegistry` class that checks a host in full."""
_BY_SCHEME = {
    "terraform": Family("", f"{_PROVIDERS}.any_plugin.family:AnyPluginFamily", is_catalog=True),
    "python": Family("", "sailplane.builtin.entry_points:provider"),
}
COMPOSITION, OPERATION = "composition", "operation"


@dataclass(frozen=True, slots=True)
class BuiltinFunction:
    module: str
    """Empty for a function behind an entry point."""
    input: tuple[str, str, str] | None
    """The name of its input's CRD, the version and the kind."""
    capabilities: tuple[str, ...] = (COMPOSITION,)


def _input(kind: str, group: str) -> tuple[str, str, str]:
    return f"{kind.lower().removesuffix('s')}s.{group}.fn.crossplane.io", "v1beta1", kind


_BOTH = (COMPOSITION, OPERATION)
FUNCTIONS = {
    "function-auto-ready": BuiltinFunction("auto_ready", _input("Input", "autoready")),
    "function-cel-filter": BuiltinFunction("cel_filter", _input("Filters", "cel")),
    "function-dummy": BuiltinFunction("dummy", _input("Response", "dummy"), _BOTH),
    "function-environment-configs": BuiltinFunction(
        "environment_configs", _input("Input", "environmentconfigs")
    ),
    "function-extra-resources": BuiltinFunction("extra_resources", _input("Input", "extra-resources")),
    "function-go-templating": BuiltinFunction(
        "go_templating.function", _input("GoTemplate", "gotemplating"), _BOTH
    ),
    "function-kcl": BuiltinFunction("kcl.function", ("kclinputs.krm.kcl.dev", "v1alpha1", "KCLInput"), _BOTH),
    "function-patch-and-transform": BuiltinFunction(
        "patch_and_transform.function", _input("Resources", "pt")
    ),
    "function-python": BuiltinFunction("python.function", _input("Script", "python"), _BOTH),
    "function-sequencer": BuiltinFunction("sequencer", _input("Input", "sequencer")),
}


def well_known_name(image: str) -> str:
    """The image's name in the table, such as `provider-helm`. Empty if it is not from a known registry and owner.

    A plugin's name leaves out its publisher, since two plugins of one name would share an API group.
    """
    try:
        if image.startswith(TERRAFORM):
            return TERRAFORM + parse_plugin(image).name
        if image.startswith(PYTHON):
            return PYTHON + parse_entry_point(image)
        parsed = parse_image(image)
    except SailplaneError:
        return ""
    organization, _, name = parsed.repository.partition("/")
    return name if organization in _OWNERS.get(parsed.registry.lower(), ()) else ""


def was_pulled(image: str) -> bool:
    """Whether earlier releases pulled this well-known image. Where one of them did, it stays pulled."""
    return image.lower().startswith(f"{_GITHUB}/") and bool(well_known_name(image))


@lru_cache(maxsize=1024)
def provider_package_for(image: str) -> ProviderPackage | None:
    name = well_known_name(image)
    if has_scheme(name):
        row = _BY_SCHEME[name.partition(":")[0]]
        return ProviderPackage(name, replace(row, name=name, address=image, objects_name_endpoints=True))
    for family in FAMILIES if name else ():
        package = ProviderPackage(name, family)
        if name == family.package or package.is_service or parse_image(image).repository == family.image:
            return package
    return None


def family_of_group(group: str) -> Family | None:
    return next((family for family in FAMILIES if family.has_group(group)), None)


def image_for_group(group: str) -> str | None:
    """The smallest built-in package that serves an API group."""
    family, service = family_of_group(group), group.partition(".")[0]
    if not (family and family.has_services):
        return family.image if family else None
    return f"upbound/{family.package}" if service == family.name else f"{family.image}-{service}"


def install_hint(group: str) -> str:
    """A sentence that names the built-in package for an API group, or "" if there is none."""
    family, image = family_of_group(group), image_for_group(group)
    package = f"xpkg.upbound.io/{image}:v2" if family and family.has_services else image
    return f" Install a Provider with the package {package}, or correct the apiVersion." if image else ""


def emulator_of(family: str) -> Emulator:
    emulator: Emulator = resolve_name(next(row.emulator for row in FAMILIES if row.name == family))
    return emulator


def emulators() -> dict[str, Emulator]:
    return {row.name: emulator_of(row.name) for row in FAMILIES if row.emulator}


def emulator_variables(urls: Mapping[str, str]) -> dict[str, str]:
    """The variables that point the clouds' own tools at emulators, whose `urls` are keyed by cloud."""
    return {
        name: value
        for cloud, url in urls.items()
        for name, value in emulator_of(cloud).variables(url).items()
    }


def refusal_of(cloud: str, settings: ProviderSettings) -> str:
    """Why no call may go to a cloud, or "" if calls may.

    Whoever emulates one cloud is trying things out, and a manifest must not then reach another one for real.
    """
    own = settings.cloud(cloud)
    if (
        not cloud
        or own.emulator
        or own.profile
        or not any(each.emulator for each in settings.clouds.values())
    ):
        return ""
    return (
        f"{emulator_of(cloud).title} is not emulated, and a control plane that emulates one cloud reaches no other "
        f"unasked. Start it with --emulate {cloud} too (--{cloud}-emulator for `core start`), or with "
        f"--{cloud}-profile to use the real cloud"
    )


def catalog_provider(name_or_address: str, settings: ProviderSettings | None = None) -> CatalogProvider:
    """A new provider for a family with `is_catalog`, or for a `terraform://` address."""
    from sailplane.builtin.providers.catalog.provider import CatalogProvider
    from sailplane.managed.provider import ProviderSettings

    settings = settings or ProviderSettings()
    if not (row := next((row for row in FAMILIES if row.name == name_or_address), None)):
        any_plugin = resolve_name(_BY_SCHEME["terraform"].implementation)
        return CatalogProvider(partial(any_plugin, address=name_or_address), settings)
    if row.part_of:
        shared = replace(settings.cloud(row.part_of), plugin_version=settings.cloud(row.name).plugin_version)
        settings = replace(settings, clouds={**settings.clouds, row.name: shared})
    return CatalogProvider(
        resolve_name(row.implementation), settings, refusal_of(row.cloud, settings), row.retired
    )


def family_of_plugin(name: str) -> Family | None:
    return next(
        (each for each in FAMILIES if each.is_catalog and name in (each.plugins or (each.name,))), None
    )


def builtin_function(image: str) -> BuiltinFunction | None:
    name = well_known_name(image)
    return BuiltinFunction("", None, _BOTH) if name.startswith(PYTHON) else FUNCTIONS.get(name)


def function_called(name: str) -> str:
    """The built-in function that a name such as `upbound-function-kcl` ends with, or "" if there is none."""
    return next((each for each in FUNCTIONS if f"-{name}".endswith(f"-{each}")), "")


class Builtins:
    """The built-in providers of one process, each made on first use."""

    def __init__(self, settings: ProviderSettings) -> None:
        self.settings = settings
        self._providers: dict[Family, Provider] = {}
        self._preparations: dict[Family, asyncio.Task[str]] = {}
        self._allowances: dict[Family, Allowance] = {}
        self._resized: set[Family] = set()

    def provider(self, family: Family) -> Provider:
        if family not in self._providers:
            settings = replace(self.settings, allowance=self._allowance(family))
            if family.is_catalog:
                self._providers[family] = catalog_provider(family.address or family.name, settings)
            else:
                implement = resolve_name(family.implementation)
                self._providers[family] = implement(settings, *filter(None, [family.address]))
        return self._providers[family]

    def stray_finder(self, family: Family) -> StrayFinder | None:
        """A new finder, which the caller must close."""
        return resolve_name(family.strays)(self.provider(family)) if family.strays else None

    def resize(self, family: Family, package: str, size: Size | None) -> None:
        """Records the memory that one package's runtime config gives to the family's plugins."""
        allowance = self._allowance(family)
        before = allowance.memory
        allowance.sizes.pop(package, None)
        allowance.sizes.update({package: size} if size else {})
        if allowance.memory != before:
            self._resized.add(family)

    def forget_size(self, package: str) -> None:
        for family in self._allowances:
            self.resize(family, package, None)

    def _allowance(self, family: Family) -> Allowance:
        from sailplane.programs.memory import Allowance

        return self._allowances.setdefault(family, Allowance())

    @property
    def are_prepared(self) -> bool:
        tasks = [self.preparation(family) for family in list(self._preparations)]
        return bool(tasks) and all(task.done() for task in tasks)

    def converter_for(self, group: str) -> Provider | None:
        family = family_of_group(group)
        return self.provider(family) if family and family.converts else None

    async def whole_crd(self, placeholder: dict[str, Any]) -> dict[str, Any] | None:
        """The CRD that a placeholder stands for, if a provider in use has that kind."""
        from sailplane.managed.provider import Offer

        for provider in list(self._providers.values()):
            if (crd := await provider.definition(Offer(placeholder))) is not placeholder:
                return crd
        return None

    def preparation(self, family: Family) -> asyncio.Task[str]:
        """The background task that runs the provider's `prepare`. It starts again after a failure or a resize."""
        task = self._preparations.get(family)
        if task is None or (task.done() and (task.exception() or family in self._resized)):
            self._resized.discard(family)
            task = self._preparations[family] = asyncio.create_task(self.provider(family).prepare())
        return task

    async def close(self) -> None:
        for task in self._preparations.values():
            task.cancel()
        await asyncio.gather(*self._preparations.values(), return_exceptions=True)
        for provider in self._providers.values():
            await provider.close()
