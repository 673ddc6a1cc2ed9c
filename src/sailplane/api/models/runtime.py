"""How a package is run: DeploymentRuntimeConfig, and the older ControllerConfig."""

from typing import Annotated

from sailplane.api.kinds import CONTROLLER_CONFIG, RUNTIME_CONFIG
from sailplane.api.models.packages import PullSecret
from sailplane.api.objects import Obj
from sailplane.api.schemas.core_types import core_type
from sailplane.api.schemas.model_crds import Int32, Kind, Model


class Labelling(Model):
    labels: Annotated[dict[str, str], "Labels to add."] = {}
    annotations: Annotated[dict[str, str], "Annotations to add."] = {}


class Metadata(Labelling):
    name: Annotated[str | None, "A name to use instead of the revision's."] = None


class Template(Model):
    metadata: Annotated[Metadata | None, "The object's metadata."] = None


class DeploymentTemplate(Template):
    spec: Annotated[Obj | None, core_type("apps.v1.DeploymentSpec")] = None


class RuntimeSpec(Model):
    """What to change in the objects that run a package."""

    deployment_template: Annotated[DeploymentTemplate | None, "For its Deployment."] = None
    service_template: Annotated[Template | None, "For its Service."] = None
    service_account_template: Annotated[Template | None, "For its ServiceAccount."] = None


class RuntimeConfig(Model):
    """Says how the packages that name it are run."""

    spec: RuntimeSpec | None = None


class ControllerSpec(Model):
    """Settings of a provider's pod and container, which mean what they do in a Deployment."""

    metadata: Labelling | None = None
    replicas: Int32 | None = None
    image: str | None = None
    image_pull_policy: str | None = None
    image_pull_secrets: list[PullSecret] = []
    args: list[str] = []
    env: list[Annotated[Obj, core_type("core.v1.EnvVar")]] = []
    env_from: list[Annotated[Obj, core_type("core.v1.EnvFromSource")]] = []
    ports: list[Annotated[Obj, core_type("core.v1.ContainerPort")]] = []
    resources: Annotated[Obj | None, core_type("core.v1.ResourceRequirements")] = None
    security_context: Annotated[Obj | None, core_type("core.v1.SecurityContext")] = None
    pod_security_context: Annotated[Obj | None, core_type("core.v1.PodSecurityContext")] = None
    service_account_name: str | None = None
    node_name: str | None = None
    node_selector: dict[str, str] = {}
    affinity: Annotated[Obj | None, core_type("core.v1.Affinity")] = None
    tolerations: list[Annotated[Obj, core_type("core.v1.Toleration")]] = []
    priority_class_name: str | None = None
    runtime_class_name: str | None = None
    volumes: list[Annotated[Obj, core_type("core.v1.Volume")]] = []
    volume_mounts: list[Annotated[Obj, core_type("core.v1.VolumeMount")]] = []


class ControllerConfig(Model):
    """Says how the providers that name it are run. DeploymentRuntimeConfig succeeds it."""

    spec: ControllerSpec | None = None


KINDS = (
    Kind(RUNTIME_CONFIG, "deploymentruntimeconfigs", {"v1beta1": RuntimeConfig}),
    Kind(CONTROLLER_CONFIG, "controllerconfigs", {"v1alpha1": ControllerConfig}, categories=()),
)
