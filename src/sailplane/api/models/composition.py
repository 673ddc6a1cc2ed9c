"""Composition and CompositionRevision."""

from typing import Annotated, Literal

from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.models.common import Conditions, NameRef, SecretRef, TypeRef
from sailplane.api.models.environment import Environment
from sailplane.api.models.rollouts import Rollout
from sailplane.api.models.templates import PatchSet, Template
from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import AGE, column
from sailplane.api.schemas.model_crds import EMBEDDED, IMMUTABLE, Keywords, Kind, Model, keyed_by, rule


class Credentials(Model):
    keywords = (rule("self.source != 'Secret' || has(self.secretRef)", "The source Secret needs secretRef"),)

    name: Annotated[str, "The name under which the function gets them."]
    source: Annotated[Literal["None", "Secret"], "Where they come from."]
    secret_ref: Annotated[SecretRef | None, "The Secret that holds them."] = None


class Requirement(TypeRef):
    requirement_name: Annotated[str, "The name under which the function gets the answer."]


class RequiredResource(Requirement):
    keywords = (rule("!(has(self.name) && has(self.matchLabels))", "Give name or matchLabels, not both"),)

    name: Annotated[str | None, "The name of the one object wanted."] = None
    match_labels: Annotated[dict[str, str], "The labels of the objects wanted."] = {}
    namespace: Annotated[str | None, "The namespace to look in."] = None


class Requirements(Model):
    required_resources: Annotated[
        list[RequiredResource], "Objects to read.", keyed_by("requirementName")
    ] = []
    required_schemas: Annotated[list[Requirement], "Schemas to read.", keyed_by("requirementName")] = []


class Step(Model):
    step: Annotated[str, "The name of the step."]
    function_ref: Annotated[NameRef, "The Function to run."]
    input: Annotated[Obj | None, "The function's settings for this step.", EMBEDDED] = None
    credentials: Annotated[list[Credentials], "Secret values for the function.", keyed_by("name")] = []
    requirements: Annotated[Requirements | None, "What to read before the function's first run."] = None


class Spec(Model, kw_only=True):
    composite_type_ref: Annotated[TypeRef, "The composite resource that this Composition serves.", IMMUTABLE]
    mode: Annotated[
        Literal["Resources", "Pipeline"] | None,
        "Which of resources and pipeline applies. If absent, it is Resources where resources is set.",
    ] = None
    pipeline: Annotated[
        list[Step], "The functions to run, in order.", keyed_by("step"), Keywords(maxItems=99)
    ] = []
    resources: Annotated[list[Template], "The resources to make, in the mode Resources."] = []
    patch_sets: Annotated[list[PatchSet], "Patches that several of those resources share."] = []
    environment: Annotated[Environment | None, "Values for their patches, from EnvironmentConfigs."] = None
    write_connection_secrets_to_namespace: Annotated[
        str | None, "The namespace of connection secrets, where a composite resource names none."
    ] = None
    publish_connection_details_with_store_config_ref: Annotated[
        NameRef, "The StoreConfig for connection details, where a composite resource names none."
    ] = NameRef("default")


class CompositionSpec(Spec):
    """What to compose, and how."""

    keywords = (
        rule(
            "(has(self.mode) ? self.mode == 'Resources' : has(self.resources))"
            " ? has(self.resources) && size(self.resources) > 0"
            " : has(self.pipeline) && size(self.pipeline) > 0",
            "Give at least one step in pipeline or, for the mode Resources, one entry in resources",
        ),
    )


class Composition(Model):
    """Says which resources make up a composite resource."""

    spec: CompositionSpec | None = None


class RevisionSpec(Spec):
    """The Composition as it was."""

    revision: Annotated[int, "Its place in the history; the highest is the latest."]


class RevisionStatus(Model):
    """How the revision is doing."""

    conditions: Conditions = []
    rollout: Rollout | None = None


class Revision(Model):
    """One version of a Composition, which creates it."""

    spec: RevisionSpec | None = None
    status: RevisionStatus | None = None


_COLUMNS = (
    column("XR-KIND", ".spec.compositeTypeRef.kind"),
    column("XR-APIVERSION", ".spec.compositeTypeRef.apiVersion"),
    AGE,
)
_REVISION_COLUMNS = (
    column("REVISION", ".spec.revision"),
    *_COLUMNS,
    column("ROLLOUT", ".status.rollout.phase"),
    column("XRS", ".status.rollout.progress"),
    column("PLAN", ".status.rollout.plan.summary", wide=True),
)
_REVISION_VERSIONS = {"v1": Revision, "v1beta1": Revision}
KINDS = (
    Kind(COMPOSITION, "compositions", {"v1": Composition}, _COLUMNS, ["comp"]),
    Kind(COMPOSITION_REVISION, "compositionrevisions", _REVISION_VERSIONS, _REVISION_COLUMNS, ["comprev"]),
)
