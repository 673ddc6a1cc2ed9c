"""The fields of the two project files: Crossplane's `crossplane-project.yaml` and Upbound's `upbound.yaml`."""

from typing import Literal

from msgspec import field

from sailplane.api.objects import Obj
from sailplane.api.schemas.model_crds import Model


class Paths(Model):
    apis: str = ""
    functions: str = ""
    examples: str = ""
    tests: str = ""
    operations: str = ""
    schemas: str = ""


class Xpkg(Model, kw_only=True):
    api_version: str = ""
    kind: Literal["Provider", "Function", "Configuration"]
    package: str
    version: str
    api_only: bool = False


class Git(Model):
    repository: str
    ref: str = ""
    path: str = ""


class Http(Model):
    url: str


class Versioned(Model):
    version: str


class DependencySpec(Model):
    type: Literal["xpkg", "crd", "k8s"]
    xpkg: Xpkg | None = None
    git: Git | None = None
    http: Http | None = None
    k8s: Versioned | None = None


class Directory(Model):
    name: str


class Tarball(Model):
    name: str
    path_prefix: str


class FunctionSpec(Model):
    source: Literal["Directory", "Tarball"]
    directory: Directory | None = None
    tarball: Tarball | None = None


class Schemas(Model):
    languages: list[Literal["go", "json", "kcl", "python"]] | None = None


class Spec(Model):
    """What both files have."""

    repository: str
    maintainer: str = ""
    source: str = ""
    license: str = ""
    description: str = ""
    readme: str = ""
    annotations: dict[str, str] | None = None
    crossplane: Versioned | None = None
    paths: Paths | None = None
    architectures: list[str] = field(default_factory=lambda: ["amd64", "arm64"])
    functions: list[FunctionSpec] | None = None
    schemas: Schemas | None = None


class CrossplaneSpec(Spec):
    dependencies: list[DependencySpec] | None = None
    image_configs: list[Obj] | None = None


class DependsOn(Model):
    """A package, named either by `kind` and `package`, or by the one field that has its kind's name."""

    version: str
    api_version: str = ""
    kind: Literal["Provider", "Function", "Configuration"] | None = None
    package: str = ""
    provider: str = ""
    function: str = ""
    configuration: str = ""


class UpboundSpec(Spec):
    depends_on: list[DependsOn] | None = None
    api_dependencies: list[DependencySpec] | None = None
    image_config: list[Obj] | None = None
