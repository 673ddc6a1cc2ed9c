"""StoreConfig."""

from typing import Annotated, Literal

from sailplane.api.kinds import STORE_CONFIG
from sailplane.api.models.common import NameRef, SecretRef, TypeRef
from sailplane.api.schemas.crds import AGE, column
from sailplane.api.schemas.model_crds import Kind, Model


class SecretKey(SecretRef):
    key: Annotated[str, "The key within the Secret."]


class File(Model):
    path: Annotated[str, "Where the file is."]


class Auth(Model):
    source: Annotated[Literal["None", "Secret", "Environment", "Filesystem"], "Where the value is."]
    secret_ref: Annotated[SecretKey | None, "For the source Secret."] = None
    env: Annotated[NameRef | None, "For the source Environment."] = None
    fs: Annotated[File | None, "For the source Filesystem."] = None


class Kubernetes(Model):
    auth: Annotated[Auth, "How to reach the cluster."]


class ConfigRef(TypeRef):
    name: Annotated[str, "The name of the object."]


class Plugin(Model):
    endpoint: Annotated[str | None, "The plugin's gRPC address."] = None
    config_ref: Annotated[ConfigRef | None, "Its own configuration."] = None


class KubernetesLogin(Model):
    role: Annotated[str, "The role in Vault."]
    mount_path: Annotated[str | None, "Where the method is enabled; kubernetes if unset."] = None
    service_account_token_source: Annotated[Auth | None, "Another token than the controller's own."] = None


class VaultAuth(Model):
    method: Annotated[Literal["Token", "Kubernetes"], "How to log in."]
    token: Annotated[Auth | None, "For the method Token."] = None
    kubernetes: Annotated[KubernetesLogin | None, "For the method Kubernetes."] = None


class Vault(Model):
    server: Annotated[str, "Its URL."]
    mount_path: Annotated[str, "Where its key-value engine is mounted."]
    auth: Annotated[VaultAuth, "How to log in."]
    version: Annotated[Literal["v1", "v2"], "That of the engine."] = "v2"
    namespace: Annotated[str | None, "A namespace of Vault Enterprise."] = None
    ca_bundle: Annotated[Auth | None, "The authorities of its certificate."] = None


class Spec(Model):
    """Where connection details go."""

    default_scope: Annotated[str, "The namespace or folder for those of cluster-scoped objects."]
    type: Annotated[Literal["Kubernetes", "Vault", "Plugin"], "The kind of store."] = "Kubernetes"
    kubernetes: Annotated[Kubernetes | None, "Another cluster than this."] = None
    plugin: Annotated[Plugin | None, "A store behind a plugin."] = None
    vault: Annotated[Vault | None, "For the type Vault."] = None


class StoreConfig(Model):
    """A store for connection details."""

    spec: Spec


_COLUMNS = (AGE, column("TYPE", ".spec.type"), column("DEFAULT-SCOPE", ".spec.defaultScope"))
KIND = Kind(
    STORE_CONFIG, "storeconfigs", {"v1alpha1": StoreConfig}, _COLUMNS, categories=["crossplane", "store"]
)
