"""Usage and ClusterUsage, and the legacy Usage of the group apiextensions.crossplane.io."""

from typing import Annotated

from sailplane.api.kinds import CLUSTER_USAGE, LEGACY_USAGE, USAGE
from sailplane.api.models.common import ConditionsOnly, NameRef
from sailplane.api.schemas.crds import AGE, column, condition_column
from sailplane.api.schemas.model_crds import Kind, Model, rule

_HAS_PURPOSE = rule("has(self.by) || has(self.reason)", "Give spec.by or spec.reason")


class Selector(Model):
    match_labels: Annotated[dict[str, str], "Labels that the object must have."] = {}
    match_controller_ref: Annotated[bool | None, "Whether it must have the Usage's controller."] = None


class _Party(Model):
    keywords = (
        rule("has(self.resourceRef) || has(self.resourceSelector)", "Give resourceRef or resourceSelector"),
    )

    api_version: Annotated[str | None, "The object's group and version."] = None
    kind: Annotated[str | None, "The object's kind."] = None


class Party(_Party):
    resource_ref: Annotated[NameRef | None, "The object, by name."] = None
    resource_selector: Annotated[Selector | None, "The object, by labels. It is chosen once."] = None


class PlacedRef(NameRef):
    namespace: Annotated[str | None, "Its namespace, if not the Usage's."] = None


class PlacedSelector(Selector):
    namespace: Annotated[str | None, "The namespace to look in, if not the Usage's."] = None


class PlacedParty(_Party):
    resource_ref: Annotated[PlacedRef | None, "The object, by name."] = None
    resource_selector: Annotated[PlacedSelector | None, "The object, by labels. It is chosen once."] = None


class _Spec(Model, kw_only=True):
    by: Annotated[Party | None, "The user. The Usage goes when it does."] = None
    reason: Annotated[str | None, "Why the object is protected, where it has no user."] = None
    replay_deletion: Annotated[bool | None, "Carry out a refused deletion once the Usage has gone."] = None


class ClusterSpec(_Spec):
    """What is in use, and by what."""

    keywords = (_HAS_PURPOSE,)

    of: Annotated[Party, "The object to protect."]


class NamespacedSpec(_Spec):
    """What is in use, and by what."""

    keywords = (
        _HAS_PURPOSE,
        rule(
            "has(self.by) || (!has(self.of.resourceRef) || !has(self.of.resourceRef.__namespace__))"
            " && (!has(self.of.resourceSelector) || !has(self.of.resourceSelector.__namespace__))",
            "Protecting an object of another namespace needs spec.by",
        ),
    )

    of: Annotated[PlacedParty, "The object to protect."]


class ClusterUsage(Model):
    """Refuses the deletion of a cluster-scoped object for as long as it is in use."""

    spec: ClusterSpec
    status: ConditionsOnly | None = None


class Usage(Model):
    """Refuses the deletion of an object for as long as it is in use."""

    spec: NamespacedSpec
    status: ConditionsOnly | None = None


_COLUMNS = (
    column("DETAILS", r".metadata.annotations.crossplane\.io/usage-details"),
    condition_column("READY", "Ready"),
    AGE,
)
KINDS = (
    Kind(USAGE, "usages", {"v1beta1": Usage}, _COLUMNS, namespaced=True),
    Kind(CLUSTER_USAGE, "clusterusages", {"v1beta1": ClusterUsage}, _COLUMNS),
    Kind(LEGACY_USAGE, "usages", {"v1alpha1": ClusterUsage, "v1beta1": ClusterUsage}, _COLUMNS),
)
