"""Crossplane's own kinds in their storage versions, and the Kubernetes kinds with which packages are run."""

from sailplane.api.objects import GVK

_EXTENSIONS = "apiextensions.crossplane.io"
XRD = GVK(_EXTENSIONS, "v1", "CompositeResourceDefinition")
COMPOSITION = GVK(_EXTENSIONS, "v1", "Composition")
COMPOSITION_REVISION = GVK(_EXTENSIONS, "v1", "CompositionRevision")
ENVIRONMENT_CONFIG = GVK(_EXTENSIONS, "v1beta1", "EnvironmentConfig")
MRD = GVK(_EXTENSIONS, "v1alpha1", "ManagedResourceDefinition")
ACTIVATION_POLICY = GVK(_EXTENSIONS, "v1alpha1", "ManagedResourceActivationPolicy")
LEGACY_USAGE = GVK(_EXTENSIONS, "v1alpha1", "Usage")

USAGE = GVK("protection.crossplane.io", "v1beta1", "Usage")
CLUSTER_USAGE = GVK("protection.crossplane.io", "v1beta1", "ClusterUsage")

OPERATION = GVK("ops.crossplane.io", "v1alpha1", "Operation")
CRON_OPERATION = GVK("ops.crossplane.io", "v1alpha1", "CronOperation")
WATCH_OPERATION = GVK("ops.crossplane.io", "v1alpha1", "WatchOperation")

_PACKAGES = "pkg.crossplane.io"
PROVIDER = GVK(_PACKAGES, "v1", "Provider")
PROVIDER_REVISION = GVK(_PACKAGES, "v1", "ProviderRevision")
FUNCTION = GVK(_PACKAGES, "v1", "Function")
FUNCTION_REVISION = GVK(_PACKAGES, "v1", "FunctionRevision")
CONFIGURATION = GVK(_PACKAGES, "v1", "Configuration")
CONFIGURATION_REVISION = GVK(_PACKAGES, "v1", "ConfigurationRevision")
CONTROLLER_CONFIG = GVK(_PACKAGES, "v1alpha1", "ControllerConfig")
RUNTIME_CONFIG = GVK(_PACKAGES, "v1beta1", "DeploymentRuntimeConfig")
IMAGE_CONFIG = GVK(_PACKAGES, "v1beta1", "ImageConfig")
LOCK = GVK(_PACKAGES, "v1beta1", "Lock")

STORE_CONFIG = GVK("secrets.crossplane.io", "v1alpha1", "StoreConfig")

SERVICE = GVK("", "v1", "Service")
SERVICE_ACCOUNT = GVK("", "v1", "ServiceAccount")
CONFIG_MAP = GVK("", "v1", "ConfigMap")
POD = GVK("", "v1", "Pod")
DEPLOYMENT = GVK("apps", "v1", "Deployment")
