"""The one table from a package's image to the implementation that is built in.

Of an image, only the repository counts: every tag and digest gets the same implementation, imported on first
use. An address with a scheme names a Terraform plugin or a Python entry point, and is never pulled.
"""

from __future__ import annotations

import asyncio
import re
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from sailplane.errors import SailplaneError
from sailplane.formats.addresses import PYTHON, TERRAFORM, has_scheme, parse_entry_point, parse_plugin
from sailplane.formats.images import parse_image

if TYPE_CHECKING:  # `render` needs no provider.
    from sailplane.managed.provider import Provider, ProviderSettings
    from sailplane.programs.memory import Allowance, Size

_REGISTRIES = ("", "xpkg.upbound.io", "xpkg.crossplane.io")
_PROVIDERS = "sailplane.builtin.providers"
_ORGANIZATIONS = ("upbound", "crossplane-contrib")


@dataclass(frozen=True, slots=True)
class Family:
    """Packages that share one implementation."""

    package: str
    """The package that all the others depend on, since it holds their ProviderConfig."""
    implementation: str
    services: str = "(?!)"
    """A pattern for the names of the others."""
    group: str = "(?!)"
    """A pattern for their API groups, if a kind has several versions."""
    address: str = ""
    """For an implementation that serves whatever it is given."""

    has_identity: bool = False
    """Whether its package needs a ServiceAccount even without a pod, for InjectedIdentity."""

    objects_name_endpoints: bool = False
    """Whether a managed resource, and not only its ProviderConfig, may say where requests go."""

    single: str = ""
    """The repository of a package that holds all the others in one."""


@dataclass(frozen=True, slots=True)
class ProviderPackage:
    name: str
    family: Family

    @property
    def is_service(self) -> bool:
        return bool(re.fullmatch(self.family.services, self.name))


_FAMILIES = (
    Family(
        package="provider-family-aws",
        services=r"provider-aws-[a-z0-9]{1,40}",
        group=r"(\w+\.)?aws(\.m)?\.upbound\.io",
        implementation=f"{_PROVIDERS}.aws.provider:AwsProvider",
        single="upbound/provider-aws",
    ),
    Family("provider-nop", f"{_PROVIDERS}.nop:NopProvider"),
    Family("provider-gitlab", f"{_PROVIDERS}.gitlab.provider:GitlabProvider"),
    Family("provider-kafka", f"{_PROVIDERS}.kafka.provider:KafkaProvider"),
    Family("provider-confluent", f"{_PROVIDERS}.confluent:implementation", objects_name_endpoints=True),
    Family(
        "provider-kubernetes",
        f"{_PROVIDERS}.kubernetes.provider:KubernetesProvider",
        group=r"kubernetes\.crossplane\.io",
        has_identity=True,
    ),
    Family("provider-helm", f"{_PROVIDERS}.helm.provider:HelmProvider", has_identity=True),
)
_BY_SCHEME = {
    "terraform": f"{_PROVIDERS}.any_plugin:PluginProvider",
    "python": "sailplane.builtin.entry_points:provider",
}
COMPOSITION, OPERATION = "composition", "operation"


@dataclass(frozen=True, slots=True)
class BuiltinFunction:
    module: str
    """Empty for a function behind an entry point."""
    input: tuple[str, str, str] | None
    """The name of its input's CRD, the version and the kind."""
    capabilities: tuple[str, ...] = (COMPOSITION,)
    needs_host: bool = True


def _input(kind: str, group: str) -> tuple[str, str, str]:
    return f"{kind.lower().removesuffix('s')}s.{group}.fn.crossplane.io", "v1beta1", kind


_BOTH = (COMPOSITION, OPERATION)
FUNCTIONS = {
    "function-auto-ready": BuiltinFunction("auto_ready", _input("Input", "autoready")),
    "function-cel-filter": BuiltinFunction("cel_filter", _input("Filters", "cel")),
    "function-dummy": BuiltinFunction("dummy", _input("Response", "dummy"), _BOTH, needs_host=False),
    "function-environment-configs": BuiltinFunction(
        "environment_configs", _input("Input", "environmentconfigs"), needs_host=False
    ),
    "function-extra-resources": BuiltinFunction("extra_resources", _input("Input", "extra-resources")),
    "function-go-templating": BuiltinFunction(
        "go_templating.function", _input("GoTemplate", "gotemplating"), _BOTH
    ),
    "function-kcl": BuiltinFunction("kcl.function", ("kclinputs.krm.kcl.dev", "v1alpha1", "KCLInput"), _BOTH),
    "function-patch-and-transform": BuiltinFunction(
        "patch_and_transform.function", _input("Resources", "pt"), needs_host=False
    ),
    "function-python": BuiltinFunction("python.function", _input("Script", "python"), _BOTH),
    "function-sequencer": BuiltinFunction("sequencer", _input("Input", "sequencer")),
}


def well_known_name(image: str) -> str:
    """A plugin's is the same for all publishers, since they would share one API group."""
    try:
        if image.startswith(TERRAFORM):
            return TERRAFORM + parse_plugin(image).name
        if image.startswith(PYTHON):
            return PYTHON + parse_entry_point(image)
        parsed = parse_image(image)
    except SailplaneError:
        return ""
    organization, _, name = parsed.repository.partition("/")
    return name if parsed.registry.lower() in _REGISTRIES and organization in _ORGANIZATIONS else ""


def provider_package_for(image: str) -> ProviderPackage | None:
    name = well_known_name(image)
    if has_scheme(name):
        return ProviderPackage(
            name, Family(name, _BY_SCHEME[name.partition(":")[0]], address=image, objects_name_endpoints=True)
        )
    for family in _FAMILIES:
        is_single = name and parse_image(image).repository == family.single
        if name == family.package or is_single or re.fullmatch(family.services, name):
            return ProviderPackage(name, family)
    return None


def builtin_function(image: str) -> BuiltinFunction | None:
    name = well_known_name(image)
    return BuiltinFunction("", None, _BOTH) if name.startswith(PYTHON) else FUNCTIONS.get(name)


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
            implement = resolve_name(family.implementation)
            self._providers[family] = implement(settings, *filter(None, [family.address]))
        return self._providers[family]

    def resize(self, family: Family, package: str, size: Size | None) -> None:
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
        family = next((family for family in _FAMILIES if re.fullmatch(family.group, group)), None)
        return self.provider(family) if family else None

    def preparation(self, family: Family) -> asyncio.Task[str]:
        """The provider's `prepare`, which runs in the background and starts again if it failed or was resized."""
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
