"""CompositeResourceDefinition."""

from typing import Annotated, Literal

from msgspec import field

from sailplane.api.kinds import XRD
from sailplane.api.models.common import Conditions, LabelSelector, NameRef, TypeRef
from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import AGE, condition_column
from sailplane.api.schemas.model_crds import ATOMIC_LIST, IMMUTABLE, Int32, Keywords, Kind, Model, rule


class Names(Model):
    keywords = (
        rule("self.plural == self.plural.lowerAscii()", "Write plural in lower case"),
        rule(
            "!has(self.singular) || self.singular == self.singular.lowerAscii()",
            "Write singular in lower case",
        ),
    )

    kind: Annotated[str, "The kind, as manifests spell it."]
    plural: Annotated[str, "The lower-case plural, as URLs and RBAC rules spell it."]
    singular: Annotated[str | None, "The lower-case singular. It follows from the kind if absent."] = None
    list_kind: Annotated[str | None, "The kind of a list. It is the kind plus List if absent."] = None
    short_names: Annotated[list[str], "Abbreviations for kubectl.", ATOMIC_LIST] = []
    categories: Annotated[list[str], "Groups of kinds that kubectl can list together.", ATOMIC_LIST] = []


class Service(Model):
    name: Annotated[str, "The name of the Service."]
    namespace: Annotated[str, "The namespace of the Service."]
    path: Annotated[str | None, "The path to call."] = None
    port: Annotated[Int32 | None, "The port to call; 443 if absent."] = None


class ClientConfig(Model):
    url: Annotated[str | None, "The webhook's HTTPS address, where it has no Service."] = None
    service: Annotated[Service | None, "The Service in front of the webhook."] = None
    ca_bundle: Annotated[bytes | None, "The PEM certificates that vouch for the webhook."] = None


class Webhook(Model):
    conversion_review_versions: Annotated[
        list[str], "The ConversionReview versions that it reads.", ATOMIC_LIST
    ]
    client_config: Annotated[ClientConfig | None, "How to reach it."] = None


class Conversion(Model):
    keywords = (
        rule("self.strategy != 'Webhook' || has(self.webhook)", "The strategy Webhook needs webhook"),
    )

    strategy: Annotated[str, "None changes only the apiVersion; Webhook calls a webhook."]
    webhook: Annotated[Webhook | None, "The webhook that converts."] = None


class PrinterColumn(Model):
    name: Annotated[str, "The heading."]
    type: Annotated[str, "The OpenAPI type of the value."]
    json_path: Annotated[str, "Where in the object the value is."]
    description: Annotated[str | None, "What the column shows."] = None
    format: Annotated[str | None, "The OpenAPI format of the value."] = None
    priority: Annotated[Int32 | None, "Above 0, only wide output shows the column."] = None


class Validation(Model):
    schema: Annotated[Obj | None, "An OpenAPI v3 schema."] = field(default=None, name="openAPIV3Schema")


class Scale(Model):
    spec_replicas_path: Annotated[str, "The field with the number of replicas wanted."]
    status_replicas_path: Annotated[str, "The field with the number of replicas found."]
    label_selector_path: Annotated[str | None, "The field with the replicas' label selector."] = None


class Subresources(Model):
    scale: Annotated[Scale | None, "Lets kubectl scale and autoscalers work on the kind."] = None


class Version(Model):
    name: Annotated[str, "The version, such as v1alpha1."]
    served: Annotated[bool, "Whether clients can use this version."]
    referenceable: Annotated[bool, "Marks the one version that is stored, and that Compositions name."]
    schema: Annotated[Validation | None, "Your own fields. The standard ones are added."] = None
    additional_printer_columns: Annotated[list[PrinterColumn], "More columns for kubectl get."] = []
    subresources: Annotated[Subresources | None, "Subresources besides status."] = None
    deprecated: Annotated[bool | None, "Whether clients are warned off this version."] = None
    deprecation_warning: Annotated[str | None, "The text of that warning.", Keywords(maxLength=256)] = None


class Metadata(Model):
    labels: Annotated[dict[str, str], "Labels for the CRDs."] = {}
    annotations: Annotated[dict[str, str], "Annotations for the CRDs."] = {}


_DeletePolicy = Literal["Background", "Foreground"]


class _Spec(Model):
    group: Annotated[str, "The API group. The XRD's name must be <plural>.<group>.", IMMUTABLE]
    names: Annotated[Names, "The names of the composite resource.", IMMUTABLE]
    versions: Annotated[list[Version], "The versions of the new API."]
    claim_names: Annotated[Names | None, "The names of a claim to offer.", IMMUTABLE] = None
    connection_secret_keys: Annotated[list[str], "The connection details to publish; all if empty."] = []
    conversion: Annotated[Conversion | None, "How objects are converted between versions."] = None
    metadata: Annotated[Metadata | None, "Metadata for the CRDs that are made."] = None
    default_composition_ref: Annotated[NameRef | None, "The Composition where none is chosen."] = None
    enforced_composition_ref: Annotated[NameRef | None, "The Composition that all must use.", IMMUTABLE] = (
        None
    )
    default_composition_revision_selector: Annotated[
        LabelSelector | None, "Selects a Composition's revision where none is chosen."
    ] = None
    default_composition_update_policy: Annotated[
        Literal["Automatic", "Manual"], "Whether new revisions of a Composition are followed by default."
    ] = "Automatic"


class SpecV1(_Spec):
    """The API to define."""

    keywords = (
        rule(
            "self.scope == 'LegacyCluster' || !has(self.claimNames)",
            "claimNames needs the scope LegacyCluster",
        ),
        rule(
            "self.scope == 'LegacyCluster' || !has(self.connectionSecretKeys)",
            "connectionSecretKeys needs the scope LegacyCluster",
        ),
        rule(
            "has(self.claimNames) || !has(oldSelf.claimNames)",
            "claimNames cannot be removed, which would abandon the claims",
        ),
    )

    scope: Annotated[
        Literal["LegacyCluster", "Namespaced", "Cluster"],
        "Where composite resources live. LegacyCluster is Cluster with claims and connection secrets.",
        IMMUTABLE,
    ] = "LegacyCluster"
    default_composite_delete_policy: Annotated[
        _DeletePolicy, "How a claim deletes its composite resource by default."
    ] = "Background"


class SpecV2(_Spec):
    """The API to define."""

    keywords = (
        rule(
            "!has(self.claimNames)",
            "claimNames needs apiextensions.crossplane.io/v1. Remove it: a namespaced XR needs no claim",
        ),
        rule("!has(self.connectionSecretKeys)", "connectionSecretKeys needs apiextensions.crossplane.io/v1"),
    )

    scope: Annotated[Literal["Namespaced", "Cluster"], "Where composite resources live.", IMMUTABLE] = (
        "Namespaced"
    )
    default_composite_delete_policy: Annotated[_DeletePolicy | None, "For claims, which need v1."] = None


class RunningControllers(Model):
    composite_resource_type: Annotated[TypeRef | None, "The composite resource being reconciled."] = None
    composite_resource_claim_type: Annotated[TypeRef | None, "The claim being reconciled."] = None


class Status(Model):
    """Whether the API is served."""

    conditions: Conditions = []
    controllers: Annotated[RunningControllers | None, "The controllers that run for this API."] = None


class DefinitionV1(Model):
    """Defines an API of your own, whose objects a Composition turns into other resources."""

    spec: SpecV1 | None = None
    status: Status | None = None


class DefinitionV2(Model):
    """Defines an API of your own, whose objects a Composition turns into other resources."""

    spec: SpecV2 | None = None
    status: Status | None = None


_COLUMNS = (condition_column("ESTABLISHED", "Established"), condition_column("OFFERED", "Offered"), AGE)
_VERSIONS: dict[str, type[Model]] = {"v1": DefinitionV1, "v2": DefinitionV2}
KIND = Kind(XRD, "compositeresourcedefinitions", _VERSIONS, _COLUMNS, ["xrd", "xrds"])
