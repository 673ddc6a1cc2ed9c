"""Checks an image's signatures with cosign."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.images import Image
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from sailplane.programs import children, pins
from sailplane.programs.downloads import fetch

_TIMEOUT = 120.0
_NO_ROOTS = '{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'
_IDENTITY_FLAGS = {
    "issuer": "--certificate-oidc-issuer",
    "issuerRegExp": "--certificate-oidc-issuer-regexp",
    "subject": "--certificate-identity",
    "subjectRegExp": "--certificate-identity-regexp",
}


@dataclass(frozen=True, slots=True)
class Authority:
    spec: Obj
    """An entry of an ImageConfig's `spec.verification.cosign.authorities`."""
    public_key: bytes = field(default=b"", repr=False)


async def verify(
    image: Image, authorities: Sequence[Authority], logins: Sequence[Login], settings: RegistrySettings
) -> None:
    """Raises unless one of the authorities has signed the image. `image` must have a digest."""
    cosign, reasons = await fetch(pins.cosign(pins.this_platform())), []
    for authority in authorities:
        with tempfile.TemporaryDirectory() as folder:
            reason = "it has neither a key nor a keyless identity"
            for signer in _signers(authority, Path(folder)):
                for login in logins or [Login()]:
                    reason = await _check(cosign, image, authority, signer, login, Path(folder), settings)
                    if not reason:
                        return
        reasons.append(f"{authority.spec.get('name')}: {reason}")
    raise SailplaneError(f"no authority has signed it ({'; '.join(reasons) or 'none is named'})")


def _signers(authority: Authority, folder: Path) -> list[list[str]]:
    if authority.spec.get("key"):
        (folder / "key.pub").write_bytes(authority.public_key)
        (folder / "roots.json").write_text(_NO_ROOTS)
        # The public key alone proves the signature, so Sigstore's transparency log is not consulted.
        offline = ["--insecure-ignore-tlog", f"--trusted-root={folder / 'roots.json'}"]
        algorithm = authority.spec["key"].get("hashAlgorithm") or "sha256"
        hashing = [] if algorithm == "sha256" else [f"--signature-digest-algorithm={algorithm}"]
        return [[f"--key={folder / 'key.pub'}", *hashing, *offline]]
    keyless = authority.spec.get("keyless") or {}
    lenient = ["--insecure-ignore-sct"] if keyless.get("insecureIgnoreSCT") else []
    return [
        [f"{flag}={identity[name]}" for name, flag in _IDENTITY_FLAGS.items() if identity.get(name)] + lenient
        for identity in keyless.get("identities") or ()
    ]


async def _check(
    cosign: Path,
    image: Image,
    authority: Authority,
    signer: list[str],
    login: Login,
    folder: Path,
    settings: RegistrySettings,
) -> str:
    """Run cosign for one signer and login. Returns the reason for a failure, or "" on success."""
    entry = {
        "auth": login.basic,
        "identitytoken": login.identity_token,
        "registrytoken": login.registry_token,
    }
    config = {"auths": {image.registry: entry} if login != Login() else {}}
    (folder / "config.json").write_bytes(msgspec.json.encode(config))
    inherited = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
    env = inherited | {"HOME": str(folder), "DOCKER_CONFIG": str(folder)}
    trust = [f"--registry-cacert={settings.ca_bundle}"] if settings.ca_bundle else []
    attested = authority.spec.get("attestations") or ()
    actions = [["verify-attestation", f"--type={each['predicateType']}"] for each in attested]
    for action in actions or [["verify"]]:
        argv: list[str | Path] = [cosign, *action, *signer, *trust, str(image.at(image.digest))]
        if (done := await children.run(argv, env=env, timeout=_TIMEOUT)).returncode:
            detail = done.stderr.decode(errors="replace").rpartition("error during command execution:")[2]
            return " ".join(detail.split())[:300] or children.describe_exit(done.returncode)
    return ""
