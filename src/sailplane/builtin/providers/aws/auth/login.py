"""The identity that a ProviderConfig's `credentials` and `assumeRoleChain` describe."""

import base64
import configparser
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sailplane.api.objects import SECRET, Obj, dig, namespace_of
from sailplane.api.reads import Reader
from sailplane.builtin.providers.aws.auth.credentials_file import Credentials, parse_credentials
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.managed.provider import ProviderSettings
from sailplane.terraform.plugin.values import Values

# Variables with these prefixes would override a profile, so a login by profile does not inherit them.
_NOT_FOR_PROFILES = (
    "AWS_ACCESS_KEY",
    "AWS_SECRET_",
    "AWS_SESSION_TOKEN",
    "AWS_ROLE_",
    "AWS_WEB_IDENTITY",
    "TF_",
)
NO_FILES = {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
_WEB_IDENTITY = "assume_role_with_web_identity"


class InvalidProviderConfig(SailplaneError):
    """A mistake in a ProviderConfig. `read_access` puts the ProviderConfig's name in front of the message."""


@dataclass(frozen=True, slots=True)
class SecretKey:
    namespace: str
    name: str
    key: str


@dataclass(frozen=True, slots=True)
class Login:
    values: Values = field(repr=False)
    """The login as attributes of the plugin's configuration. The SDK worker reads the same keys."""

    environment: Mapping[str, str] = field(default_factory=lambda: NO_FILES, repr=False)
    source: SecretKey | None = None
    """The Secret that the keys or the token came from. It is read again for renewals."""
    is_default_chain: bool = False
    """Whether to use the controller's own login, from the SDK's default chain, the node's metadata included."""

    @property
    def profile(self) -> str:
        return str(self.values.get("profile", ""))

    @property
    def is_only_keys(self) -> bool:
        return "access_key" in self.values and "assume_role" not in self.values

    @property
    def is_direct(self) -> bool:
        """Whether the plugin can stay logged in without our help: with keys that do not expire, or with a profile."""
        return bool(self.profile) or (self.is_only_keys and not self.values["token"])

    @property
    def identity(self) -> object:
        """A value that is equal for logins that may share a session. It ignores the rotating web identity token."""
        roles = [role | {"web_identity_token": ""} for role in self.values.get(_WEB_IDENTITY, ())]
        source = None if self.is_direct else self.source
        return self.values | {_WEB_IDENTITY: roles}, dict(self.environment), source

    @property
    def role_partition(self) -> str:
        """The partition in the first role's ARN. A role can be assumed only within its own partition."""
        roles = [*self.values.get(_WEB_IDENTITY, ()), *self.values.get("assume_role", ())]
        arn = roles[0]["role_arn"] if roles else self.environment.get("AWS_ROLE_ARN", "")
        return str(arn.split(":")[1]) if arn.startswith("arn:") else ""

    @property
    def own_region(self) -> str:
        """The controller's region: its pod's, or else its profile's."""
        if region := os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
            return region
        if not self.profile:
            return ""
        settings = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error, UnicodeDecodeError):  # The SDK reports a broken file later.
            settings.read(Path(os.environ.get("AWS_CONFIG_FILE", "~/.aws/config")).expanduser())
        section = "default" if self.profile == "default" else f"profile {self.profile}"
        return settings.get(section, "region", fallback="")


def keys_login(keys: Credentials) -> Login:
    return Login({"access_key": keys.access_key, "secret_key": keys.secret_key, "token": keys.token or None})


def profile_login(profile: str) -> Login:
    """A login that inherits the user's environment, which SSO and `credential_process` need."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_NOT_FOR_PROFILES)
    }
    files = {"AWS_CONFIG_FILE": "~/.aws/config", "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials"}
    paths = [Path(os.environ.get(name, default)).expanduser() for name, default in files.items()]
    # A plugin reads the files only once. Their mtime goes into its environment, so that an edit starts a new plugin.
    edited = max((path.stat().st_mtime_ns for path in paths if path.is_file()), default=0)
    environment |= {"AWS_PROFILE": profile, "SAILPLANE_EDITED": str(edited)}
    return Login({"profile": profile}, environment)


def own_login(settings: ProviderSettings) -> Login:
    """The controller's own identity, or the emulator's or the user's in its place."""
    if settings.cloud("aws").emulator:
        return keys_login(Credentials("emulated", "emulated"))
    if profile := settings.cloud("aws").profile:
        return profile_login(profile)
    # As upstream does, this uses the SDK's default chain: variables, files, the pod's agent, the node.
    own = {
        name: value
        for name, value in os.environ.items()
        if name in ("HOME", "PATH") or name.startswith("AWS_")
    }
    return Login({}, own, is_default_chain=True)


async def read_login(config: Obj, reader: Reader, settings: ProviderSettings) -> Login:
    login = await _CredentialSources(config, reader, settings).login()
    chain = [_role(role, at) for at, role in enumerate(config["spec"].get("assumeRoleChain") or ())]
    return replace(login, values=login.values | {"assume_role": chain}) if chain else login


async def with_current_secret(login: Login, reader: Reader) -> Login:
    """The same login, with the keys or the token that its Secret holds now."""
    if (source := login.source) is None:
        return login
    data = dig(await reader.get(SECRET, source.name, source.namespace), "data", source.key)
    if not data:
        return login
    if roles := login.values.get(_WEB_IDENTITY):
        renewed = {_WEB_IDENTITY: [roles[0] | {"web_identity_token": _token(base64.b64decode(data))}]}
        return replace(login, values=login.values | renewed)
    return replace(login, values=login.values | keys_login(parse_credentials(base64.b64decode(data))).values)


def _token(data: bytes) -> str:
    return decode_text(data, "the web identity token").strip()


def _role(role: Obj, at: int) -> Values:
    if not role.get("roleARN"):
        raise InvalidProviderConfig(f"spec.assumeRoleChain[{at}].roleARN is missing")
    return {
        "role_arn": role["roleARN"],
        "session_name": "sailplane",
        "external_id": role.get("externalID"),
        "tags": {tag["key"]: tag["value"] for tag in role.get("tags") or ()} or None,
        "transitive_tag_keys": role.get("transitiveTagKeys"),
    }


@dataclass(frozen=True, slots=True)
class _CredentialSources:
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
                raise InvalidProviderConfig(
                    "spec.credentials.source Upbound works only in Upbound's own service. Use WebIdentity"
                )
        return self._own_identity(spec["source"])

    def _own_identity(self, source: str) -> Login:
        self._require_trust(f"spec.credentials.source {source}")
        login = own_login(self.settings)
        if login.is_default_chain and source not in ("IRSA", "PodIdentity"):
            raise InvalidProviderConfig(
                f"spec.credentials.source {source} gives no credentials. Use another, or --aws-profile"
            )
        return login

    async def _keys(self, ref: Obj | None) -> Login:
        data, source = await self._secret(ref, "spec.credentials.secretRef")
        where = f"key {source.key!r} of Secret {source.namespace}/{source.name}"
        try:
            return replace(keys_login(parse_credentials(data)), source=source)
        except SailplaneError as error:
            raise InvalidProviderConfig(
                f"cannot use {where}: {error}. Put an AWS credentials file there: "
                "a line [default], then aws_access_key_id = ... and aws_secret_access_key = ..."
            ) from None

    async def _web_identity(self, spec: Obj) -> Login:
        at = "spec.credentials.webIdentity"
        if not spec.get("roleARN"):
            raise InvalidProviderConfig(f"{at}.roleARN is missing")
        role = {"role_arn": spec["roleARN"], "session_name": spec.get("roleSessionName") or "sailplane"}
        source = None
        if dig(spec, "tokenConfig", "source") == "Secret":
            ref = spec["tokenConfig"].get("secretRef")
            token, source = await self._secret(ref, f"{at}.tokenConfig.secretRef")
            role["web_identity_token"] = _token(token)
            if not role["web_identity_token"]:
                raise InvalidProviderConfig(
                    f"the key that {at}.tokenConfig.secretRef names is empty. Put a token there"
                )
        else:
            self._require_trust("a token from the controller's files")
            path = dig(spec, "tokenConfig", "fs", "path") or os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE")
            if not path:
                raise InvalidProviderConfig(
                    f"{at}.tokenConfig is missing, and the controller has no AWS_WEB_IDENTITY_TOKEN_FILE"
                )
            role["web_identity_token_file"] = path
        return Login({_WEB_IDENTITY: [role]}, source=source)

    async def _secret(self, ref: Obj | None, path: str) -> tuple[bytes, SecretKey]:
        if not ref:
            raise InvalidProviderConfig(f"{path} is missing. Give the Secret's namespace, name and key")
        namespace = namespace_of(self.config) or ref["namespace"]
        where = f"Secret {namespace}/{ref['name']}"
        secret = await self.reader.get(SECRET, ref["name"], namespace)
        if secret is None:
            is_elsewhere = namespace != ref["namespace"]
            confined = " A ProviderConfig reads only its own namespace." if is_elsewhere else ""
            raise InvalidProviderConfig(f"{where} does not exist.{confined} Create it, or correct {path}")
        data = secret.get("data") or {}
        if ref["key"] not in data:
            raise InvalidProviderConfig(
                f"{where} has no key {ref['key']!r}. Its keys are: {', '.join(sorted(data)) or 'none'}. "
                "Name one of those in its secretRef.key, or add that key"
            )
        return base64.b64decode(data[ref["key"]] or ""), SecretKey(namespace, ref["name"], ref["key"])

    def _require_trust(self, what: str) -> None:
        namespace = namespace_of(self.config)
        if namespace and namespace not in self.settings.trusted_namespaces:
            raise InvalidProviderConfig(
                f"{what} would lend the controller's own identity to the namespace {namespace}. Use a Secret or a "
                f"ClusterProviderConfig, or have the controller started with --trusted-namespace {namespace}"
            )
