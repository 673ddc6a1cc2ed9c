"""The identity that a ProviderConfig's `credentials` and `assumeRoleChain` describe."""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sailplane.api.objects import SECRET, Obj, dig, namespace_of
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws.credentials import Credentials, parse_credentials
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.terraform.values import Values

# By source: the variables that EKS gives a pod, and how to get them.
_POD_VARIABLES = {
    "IRSA": (
        ("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        "Annotate the controller's ServiceAccount with eks.amazonaws.com/role-arn",
    ),
    "PodIdentity": (
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        "Create a pod identity association for the controller's ServiceAccount",
    ),
}
# These would win over a profile, or lead elsewhere than it does.
_NOT_FOR_PROFILES = (
    "AWS_ACCESS_KEY",
    "AWS_SECRET_",
    "AWS_SESSION_TOKEN",
    "AWS_ROLE_",
    "AWS_WEB_IDENTITY",
    "TF_",
)
_NO_FILES = {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}


class Mistake(SailplaneError):
    """A fault of a ProviderConfig, whose name the message still lacks."""


@dataclass(frozen=True, slots=True)
class Login:
    values: Values = field(repr=False)
    """Under the plugin's names. `sdk_child` reads the same."""

    environment: Mapping[str, str] = field(default_factory=lambda: _NO_FILES, repr=False)

    @property
    def profile(self) -> str:
        return str(self.values.get("profile", ""))


def keys_login(keys: Credentials) -> Login:
    return Login({"access_key": keys.access_key, "secret_key": keys.secret_key, "token": keys.token or None})


def profile_login(profile: str) -> Login:
    """SSO and `credential_process` need the user's own environment."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_NOT_FOR_PROFILES)
    }
    files = {"AWS_CONFIG_FILE": "~/.aws/config", "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials"}
    paths = [Path(os.environ.get(name, default)).expanduser() for name, default in files.items()]
    # A plugin reads the files once. This makes an edit of them a new configuration.
    edited = max((path.stat().st_mtime_ns for path in paths if path.is_file()), default=0)
    return Login(
        {"profile": profile}, environment | {"AWS_PROFILE": profile, "SAILPLANE_EDITED": str(edited)}
    )


async def read_login(config: Obj, reader: Reader, settings: ProviderSettings) -> Login:
    login = await _Sources(config, reader, settings).login()
    chain = [_role(role, at) for at, role in enumerate(config["spec"].get("assumeRoleChain") or ())]
    return replace(login, values=login.values | {"assume_role": chain}) if chain else login


def _role(role: Obj, at: int) -> Values:
    if not role.get("roleARN"):
        raise Mistake(f"spec.assumeRoleChain[{at}].roleARN is missing")
    return {
        "role_arn": role["roleARN"],
        "session_name": "sailplane",
        "external_id": role.get("externalID"),
        "tags": {tag["key"]: tag["value"] for tag in role.get("tags") or ()} or None,
        "transitive_tag_keys": role.get("transitiveTagKeys"),
    }


@dataclass(frozen=True, slots=True)
class _Sources:
    config: Obj
    reader: Reader
    settings: ProviderSettings

    async def login(self) -> Login:
        spec = self.config["spec"]["credentials"]
        match spec["source"]:
            case "Secret":
                return await self._keys(spec.get("secretRef"))
            case "WebIdentity":
                return await self._web_identity(spec.get("webIdentity") or {})
            case "Upbound":
                raise Mistake(
                    "spec.credentials.source Upbound works only in Upbound's own service. Use WebIdentity"
                )
        return self._own_identity(spec["source"])

    def _own_identity(self, source: str) -> Login:
        self._require_trust(f"spec.credentials.source {source}")
        if self.settings.aws_emulator:
            return keys_login(Credentials("emulated", "emulated"))
        if self.settings.aws_profile:
            return profile_login(self.settings.aws_profile)
        if source not in _POD_VARIABLES:
            raise Mistake(
                f"spec.credentials.source {source} gives no credentials. Use another, or --aws-profile"
            )
        names, cure = _POD_VARIABLES[source]
        if missing := [name for name in names if not os.environ.get(name)]:
            raise Mistake(
                f"spec.credentials.source is {source}, but the controller has no {missing[0]}. {cure}"
            )
        return Login({}, _NO_FILES | {name: os.environ[name] for name in names})

    async def _keys(self, ref: Obj | None) -> Login:
        data, where = await self._secret(ref, "spec.credentials.secretRef")
        try:
            return keys_login(parse_credentials(data))
        except SailplaneError as error:
            raise Mistake(
                f"cannot use {where}: {error}. Expected an AWS credentials file: "
                "a line [default], then aws_access_key_id = ... and aws_secret_access_key = ..."
            ) from None

    async def _web_identity(self, spec: Obj) -> Login:
        at = "spec.credentials.webIdentity"
        if not spec.get("roleARN"):
            raise Mistake(f"{at}.roleARN is missing")
        role = {"role_arn": spec["roleARN"], "session_name": spec.get("roleSessionName") or "sailplane"}
        if dig(spec, "tokenConfig", "source") == "Secret":
            token, _ = await self._secret(spec["tokenConfig"].get("secretRef"), f"{at}.tokenConfig.secretRef")
            role["web_identity_token"] = token.decode(errors="replace").strip()
        else:
            self._require_trust("a token from the controller's files")
            path = dig(spec, "tokenConfig", "fs", "path") or os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE")
            if not path:
                raise Mistake(
                    f"{at}.tokenConfig is missing, and the controller has no AWS_WEB_IDENTITY_TOKEN_FILE"
                )
            role["web_identity_token_file"] = path
        return Login({"assume_role_with_web_identity": [role]})

    async def _secret(self, ref: Obj | None, path: str) -> tuple[bytes, str]:
        if not ref:
            raise Mistake(f"{path} is missing. Give the Secret's namespace, name and key")
        namespace = namespace_of(self.config) or ref["namespace"]
        where = f"Secret {namespace}/{ref['name']}"
        secret = await self.reader.get(SECRET, ref["name"], namespace)
        if secret is None:
            confined = (
                " A ProviderConfig reads only its own namespace." if namespace != ref["namespace"] else ""
            )
            raise Mistake(f"{where} does not exist.{confined} Create it, or correct {path}")
        data = secret.get("data") or {}
        if ref["key"] not in data:
            raise Mistake(
                f"{where} has no key {ref['key']!r}. Its keys are: {', '.join(sorted(data)) or 'none'}"
            )
        return base64.b64decode(data[ref["key"]] or ""), f"key {ref['key']!r} of {where}"

    def _require_trust(self, what: str) -> None:
        namespace = namespace_of(self.config)
        if namespace and namespace not in self.settings.trusted_namespaces:
            raise Mistake(
                f"{what} would lend the controller's own identity to the namespace {namespace}. Use a Secret or a "
                f"ClusterProviderConfig, or have the controller started with --trusted-namespace {namespace}"
            )
