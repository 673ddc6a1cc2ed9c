"""Provider, Function, Configuration and their revisions."""

from functools import partial
from typing import Annotated

from msgspec import field

from sailplane.api import kinds
from sailplane.api.models.common import Conditions, NameRef, TypeRef
from sailplane.api.schemas.crds import AGE, column, condition_column
from sailplane.api.schemas.model_crds import ATOMIC_LIST, ATOMIC_MAP, Kind, Model


class PullSecret(Model):
    keywords = (ATOMIC_MAP,)

    name: Annotated[str, "The name of a Secret in the control plane's namespace."] = ""


class RuntimeConfigRef(NameRef):
    api_version: Annotated[str, "The group and version of the configuration."] = "pkg.crossplane.io/v1beta1"
    kind: Annotated[str, "The kind of the configuration."] = "DeploymentRuntimeConfig"


class SharedSpec(Model, kw_only=True):
    """The fields that a package passes on to its revisions."""

    common_labels: Annotated[dict[str, str], "Labels for everything that the package installs."] = {}
    common_annotations: Annotated[dict[str, str], "Annotations for everything that it installs."] = {}
    package_pull_policy: Annotated[str, "When to pull the image: IfNotPresent, Always or Never."] = (
        "IfNotPresent"
    )
    package_pull_secrets: Annotated[list[PullSecret], "Credentials for the image's registry."] = []
    ignore_crossplane_constraints: Annotated[bool, "Install it whichever Crossplane it asks for."] = False
    skip_dependency_resolution: Annotated[bool, "Do not install the packages that it depends on."] = False
    runtime_config_ref: Annotated[RuntimeConfigRef, "How to run the package."] = RuntimeConfigRef("default")
    controller_config_ref: Annotated[NameRef | None, "The older way to say how to run it."] = None


class PackageSpec(SharedSpec):
    """The package to install."""

    package: Annotated[str, "The package's image."]
    revision_activation_policy: Annotated[str, "Who activates a new revision: Automatic or Manual."] = (
        "Automatic"
    )
    revision_history_limit: Annotated[int, "How many older revisions to keep; 0 keeps all."] = 1


class RevisionSpec(SharedSpec):
    """One version of a package."""

    image: Annotated[str, "The image of this revision."]
    desired_state: Annotated[str, "Active or Inactive. Only an active revision runs."]
    revision: Annotated[int, "The revision's place in the history; the highest is the latest."]
    tls_client_secret_name: Annotated[str | None, "The Secret with its client certificate."] = None
    tls_server_secret_name: Annotated[str | None, "The Secret with its server certificate."] = None


class ImageConfigRef(NameRef):
    reason: Annotated[str, "What the ImageConfig was used for."]


class _Status(Model):
    conditions: Conditions = []
    applied_image_config_refs: Annotated[list[ImageConfigRef], "The ImageConfigs that applied."] = []


class PackageStatus(_Status):
    """What is installed."""

    current_revision: Annotated[str | None, "The revision for spec.package."] = None
    current_identifier: Annotated[str | None, "The spec.package that this revision was made for."] = None
    resolved_package: Annotated[str | None, "The image after any rewriting."] = None


class ObjectRef(TypeRef):
    name: Annotated[str, "The name of the object."]
    uid: Annotated[str | None, "The UID of the object."] = None


class PolicyRule(Model):
    verbs: Annotated[list[str], "The actions.", ATOMIC_LIST]
    api_groups: Annotated[list[str], "The API groups.", ATOMIC_LIST] = []
    resources: Annotated[list[str], "The plurals of the kinds.", ATOMIC_LIST] = []
    resource_names: Annotated[list[str], "The objects; all if empty.", ATOMIC_LIST] = []
    urls: Annotated[list[str], "Paths that are not objects.", ATOMIC_LIST] = field(
        default_factory=list, name="nonResourceURLs"
    )


class RevisionStatus(_Status):
    """What the revision has installed."""

    object_refs: Annotated[list[ObjectRef], "The objects that it installs."] = []
    resolved_image: Annotated[str | None, "The image after any rewriting."] = None
    capabilities: Annotated[list[str], "The optional features that the package has."] = []
    found_dependencies: Annotated[int | None, "How many packages it depends on."] = None
    installed_dependencies: Annotated[int | None, "How many of those are installed."] = None
    invalid_dependencies: Annotated[int | None, "How many of those have an unsuitable version."] = None
    permission_requests: Annotated[list[PolicyRule], "Further permissions that it asks for."] = []
    tls_client_secret_name: Annotated[str | None, "The Secret with its client certificate."] = None
    tls_server_secret_name: Annotated[str | None, "The Secret with its server certificate."] = None


class FunctionRevisionStatus(RevisionStatus):
    """What the revision has installed."""

    endpoint: Annotated[str | None, "The function's gRPC address. A built-in function has none."] = None


class Provider(Model):
    """Installs a provider: kinds of managed resources, and the controllers behind them."""

    spec: PackageSpec | None = None
    status: PackageStatus | None = None


class Function(Model):
    """Installs a function that the steps of a Composition can run."""

    spec: PackageSpec | None = None
    status: PackageStatus | None = None


class ProviderRevision(Model):
    """One version of a Provider, which creates it."""

    spec: RevisionSpec | None = None
    status: RevisionStatus | None = None


class FunctionRevision(Model):
    """One version of a Function, which creates it."""

    spec: RevisionSpec | None = None
    status: FunctionRevisionStatus | None = None


class Configuration(Model):
    """Installs a package of XRDs and Compositions."""

    spec: PackageSpec | None = None
    status: PackageStatus | None = None


class ConfigurationRevision(Model):
    """One version of a Configuration, which creates it."""

    spec: RevisionSpec | None = None
    status: RevisionStatus | None = None


_COLUMNS = (
    condition_column("INSTALLED", "Installed"),
    condition_column("HEALTHY", "Healthy"),
    column("PACKAGE", ".spec.package"),
    AGE,
)
_REVISION_COLUMNS = (
    condition_column("HEALTHY", "RevisionHealthy"),
    condition_column("RUNTIME-HEALTHY", "RuntimeHealthy"),
    condition_column("RUNTIME-ACTIVE", "RuntimeActive"),
    column("IMAGE", ".spec.image"),
    column("STATE", ".spec.desiredState"),
    AGE,
    column("REVISION", ".spec.revision", wide=True),
    column("DEP-FOUND", ".status.foundDependencies", wide=True),
    column("DEP-INSTALLED", ".status.installedDependencies", wide=True),
)
_package = partial(Kind, columns=_COLUMNS, categories=("crossplane", "pkg"))
_revision = partial(Kind, columns=_REVISION_COLUMNS, categories=("crossplane", "pkgrev"))

KINDS = (
    _package(kinds.CONFIGURATION, "configurations", {"v1": Configuration}),
    _revision(
        kinds.CONFIGURATION_REVISION,
        "configurationrevisions",
        {"v1": ConfigurationRevision},
        columns=[each for each in _REVISION_COLUMNS if not each["name"].startswith("RUNTIME")],
    ),
    _package(kinds.PROVIDER, "providers", {"v1": Provider}),
    _package(kinds.FUNCTION, "functions", {"v1": Function, "v1beta1": Function}),
    _revision(kinds.PROVIDER_REVISION, "providerrevisions", {"v1": ProviderRevision}),
    _revision(
        kinds.FUNCTION_REVISION, "functionrevisions", {"v1": FunctionRevision, "v1beta1": FunctionRevision}
    ),
)
