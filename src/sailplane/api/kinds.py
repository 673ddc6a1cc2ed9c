"""Crossplane's own kinds, in the versions that they are stored in and that controllers use."""

from sailplane.api.objects import GVK

XRD = GVK("apiextensions.crossplane.io", "v1", "CompositeResourceDefinition")
COMPOSITION = GVK("apiextensions.crossplane.io", "v1", "Composition")
PROVIDER = GVK("pkg.crossplane.io", "v1", "Provider")
PROVIDER_REVISION = GVK("pkg.crossplane.io", "v1", "ProviderRevision")
FUNCTION = GVK("pkg.crossplane.io", "v1", "Function")
FUNCTION_REVISION = GVK("pkg.crossplane.io", "v1", "FunctionRevision")
