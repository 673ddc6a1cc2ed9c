"""ImageConfig, and the Lock in which packages record their dependencies."""

from typing import Annotated, Literal

from msgspec import field

from sailplane.api.kinds import IMAGE_CONFIG, LOCK
from sailplane.api.models.common import ConditionsOnly, NameRef
from sailplane.api.models.packages import PullSecret, RuntimeConfigRef
from sailplane.api.schemas.model_crds import Keywords, Kind, Model, rule


class Prefix(Model):
    prefix: Annotated[str, "The start of an image's name."]


class Match(Prefix):
    type: Annotated[Literal["Prefix"], "How names are compared."] = "Prefix"


class Authentication(Model):
    pull_secret_ref: Annotated[PullSecret, "The Secret with the registry's credentials."]


class Registry(Model):
    authentication: Annotated[Authentication | None, "How to log in."] = None


class Runtime(Model):
    config_ref: Annotated[RuntimeConfigRef | None, "How to run the matching packages."] = None


class KeyRef(NameRef):
    key: Annotated[str, "The key within the Secret."]


class PublicKey(Model):
    secret_ref: Annotated[KeyRef, "Where the public key is."]
    hash_algorithm: Annotated[str, "The hash that was signed.", Keywords(default="sha256")]


class Identity(Model):
    issuer: Annotated[str | None, "The OIDC issuer."] = None
    issuer_reg_exp: Annotated[str | None, "A pattern for it."] = None
    subject: Annotated[str | None, "The signer."] = None
    subject_reg_exp: Annotated[str | None, "A pattern for it."] = None


class Keyless(Model):
    identities: Annotated[list[Identity], "Those whose certificates count."]
    ignore_timestamp: Annotated[bool | None, "Do without proof of a certificate's publication."] = field(
        default=None, name="insecureIgnoreSCT"
    )


class Attestation(NameRef):
    predicate_type: Annotated[str, "What must have been attested."]


class Authority(NameRef):
    key: Annotated[PublicKey | None, "A key that signs."] = None
    keyless: Annotated[Keyless | None, "Identities that sign."] = None
    attestations: Annotated[list[Attestation], "Statements that must be signed too."] = []


class Cosign(Model):
    authorities: Annotated[list[Authority], "One of these must have signed."]


class Verification(Model):
    provider: Annotated[Literal["Cosign"], "The kind of signature."]
    cosign: Annotated[Cosign | None, "Whose signature counts."] = None


class Spec(Model):
    """Which images, and what to do about them."""

    match_images: Annotated[list[Match], "The images.", rule("size(self) > 0", "Give at least one prefix")]
    registry: Annotated[Registry | None, "How to pull them."] = None
    rewrite_image: Annotated[Prefix | None, "What replaces the matching prefix."] = None
    runtime: Annotated[Runtime | None, "How to run them."] = None
    verification: Annotated[Verification | None, "How to check their signatures."] = None


class ImageConfig(Model):
    """Settings for the package images whose names start alike."""

    spec: Spec | None = None


class _Typed(Model, kw_only=True):
    api_version: Annotated[str | None, "The group and version of the package's kind."] = None
    kind: Annotated[str | None, "The package's kind."] = None
    type: Annotated[Literal["Configuration", "Provider", "Function"] | None, "The older way to say it."] = (
        None
    )


class Dependency(_Typed):
    package: Annotated[str, "The image, without a version."]
    constraints: Annotated[str, "The versions that will do."]


class LockedPackage(_Typed):
    name: Annotated[str, "The name of its revision."]
    source: Annotated[str, "The image, without a version."]
    version: Annotated[str, "Its tag or digest."]
    dependencies: Annotated[list[Dependency], "What it needs."]


class Lock(Model):
    """The installed packages and their dependencies."""

    packages: list[LockedPackage] = []
    status: ConditionsOnly | None = None


KINDS = (
    Kind(IMAGE_CONFIG, "imageconfigs", {"v1beta1": ImageConfig}),
    Kind(LOCK, "locks", {"v1beta1": Lock}, categories=()),
)
