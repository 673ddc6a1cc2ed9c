"""Models that several kinds share."""

from typing import Annotated, TypeAlias

from sailplane.api.schemas.model_crds import ATOMIC_LIST, ATOMIC_MAP, Model, Time, keyed_by


class NameRef(Model):
    name: Annotated[str, "The name of the object."]


class SecretRef(Model):
    name: Annotated[str, "The name of the Secret."]
    namespace: Annotated[str, "The namespace of the Secret."]


class TypeRef(Model):
    api_version: Annotated[str, "The group and version of the kind."]
    kind: Annotated[str, "The name of the kind."]


class LabelRequirement(Model):
    key: Annotated[str, "The label to test."]
    operator: Annotated[str, "In, NotIn, Exists or DoesNotExist."]
    values: Annotated[list[str], "The values for In and NotIn.", ATOMIC_LIST] = []


class LabelSelector(Model):
    keywords = (ATOMIC_MAP,)

    match_labels: Annotated[dict[str, str], "Labels that must all be present."] = {}
    match_expressions: Annotated[list[LabelRequirement], "Tests that must all pass.", ATOMIC_LIST] = []


class StoredCondition(Model):
    type: Annotated[str, "What the condition is about."]
    status: Annotated[str, "True, False or Unknown."]
    reason: Annotated[str, "Why, in one word for programs."]
    last_transition_time: Annotated[Time, "When the status last changed."]
    message: Annotated[str | None, "Why, for people."] = None
    observed_generation: Annotated[int | None, "The metadata.generation that was judged."] = None


Conditions: TypeAlias = Annotated[list[StoredCondition], "How the object is doing.", keyed_by("type")]


class ConditionsOnly(Model):
    """How the object is doing."""

    conditions: Conditions = []
