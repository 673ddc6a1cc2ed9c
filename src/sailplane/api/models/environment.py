"""EnvironmentConfig, and a Composition's `spec.environment`, which selects EnvironmentConfigs."""

from typing import Annotated, Any, Literal

from sailplane.api.kinds import ENVIRONMENT_CONFIG
from sailplane.api.models.common import NameRef
from sailplane.api.models.templates import Patch
from sailplane.api.schemas.model_crds import Kind, Model


class Label(Model):
    key: Annotated[str, "The label."]
    type: Annotated[Literal["FromCompositeFieldPath", "Value"], "Where its value is."] = (
        "FromCompositeFieldPath"
    )
    value: Annotated[str | None, "A fixed value."] = None
    value_from_field_path: Annotated[str | None, "A field of the composite resource."] = None
    from_field_path_policy: Annotated[Literal["Optional", "Required"], "Whether that must exist."] = (
        "Required"
    )


class Selector(Model):
    match_labels: Annotated[list[Label], "Labels that must all be present."] = []
    mode: Annotated[Literal["Single", "Multiple"], "How many may match."] = "Single"
    min_match: Annotated[int | None, "The fewest, in the mode Multiple."] = None
    max_match: Annotated[int | None, "How many to take at most."] = None
    sort_by_field_path: Annotated[str, "The field that orders them."] = "metadata.name"


class Source(Model):
    type: Annotated[Literal["Reference", "Selector"], "Which other field applies."] = "Reference"
    ref: Annotated[NameRef | None, "One EnvironmentConfig, by name."] = None
    selector: Annotated[Selector | None, "EnvironmentConfigs, by labels."] = None


class Policy(Model):
    resolution: Annotated[Literal["Required", "Optional"], "Whether those named must exist."] = "Required"
    resolve: Annotated[Literal["Always", "IfNotPresent"] | None, "Whether to choose again each time."] = None


class Environment(Model):
    environment_configs: Annotated[list[Source], "What to merge, later ones winning."] = []
    default_data: Annotated[dict[str, Annotated[Any, "A value."]], "What they are merged into."] = {}
    patches: Annotated[list[Patch], "Copies between the composite resource and the environment."] = []
    policy: Annotated[Policy | None, "How they are chosen."] = None


class EnvironmentConfig(Model):
    """Values that Compositions can share."""

    data: Annotated[dict[str, Annotated[Any, "A value."]], "The values."] = {}


_VERSIONS = {"v1alpha1": EnvironmentConfig, "v1beta1": EnvironmentConfig}
KIND = Kind(ENVIRONMENT_CONFIG, "environmentconfigs", _VERSIONS, short_names=["envcfg"])
