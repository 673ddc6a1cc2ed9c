"""provider-kafka: registers its kinds, and turns a ProviderConfig's credentials into the Kafka client's settings."""

from typing import Any

import msgspec

from sailplane.builtin.providers.kafka.acls import AccessControlList
from sailplane.builtin.providers.kafka.topics import Topic
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import Config, Groups
from sailplane.sdk import Model
from sailplane.sdk.implementation import Implementation

_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


class _Strict(Model, forbid_unknown_fields=True):
    pass


class _Sasl(_Strict):
    mechanism: str
    username: str = ""
    password: str = ""


class _Certificates(_Strict):
    name: str
    namespace: str = ""
    ca_field: str = "ca.crt"
    cert_field: str = "tls.crt"
    key_field: str = "tls.key"

    async def read(self, key: str, config: Config) -> str:
        return await config.secret(
            {"name": self.name, "namespace": self.namespace, "key": key}, "the credentials' tls"
        )


class _Tls(_Strict):
    insecure_skip_verify: bool = False
    ca_certificate_secret_ref: _Certificates | None = None
    client_certificate_secret_ref: _Certificates | None = None


class _Access(_Strict):
    brokers: list[str]
    sasl: _Sasl | None = None
    tls: _Tls | None = None


class KafkaProvider(Implementation):
    def __init__(self, settings: ProviderSettings) -> None:
        groups = Groups("kafka.crossplane.io", "kafka.m.crossplane.io")
        super().__init__(settings, groups, "v1alpha1", [Topic, AccessControlList])

    async def interpret(self, config: Config) -> tuple[Any, list[str]]:
        given, secrets = await super().interpret(config)
        try:
            access = msgspec.json.decode(given.credentials, type=_Access)
        except msgspec.DecodeError as error:
            raise SailplaneError(
                f"the credentials must be JSON with brokers, and may have sasl and tls: {error}"
            ) from None
        sasl, tls = access.sasl, access.tls
        protocol = ("SASL_" if sasl else "") + ("SSL" if tls else "PLAINTEXT")
        client: dict[str, Any] = {
            "bootstrap.servers": ",".join(access.brokers),
            "security.protocol": protocol,
        }
        if sasl:
            if (mechanism := sasl.mechanism.upper()) not in _MECHANISMS:
                raise SailplaneError(
                    f"the credentials' sasl.mechanism must be one of {', '.join(_MECHANISMS)}"
                )
            client |= {
                "sasl.mechanism": mechanism,
                "sasl.username": sasl.username,
                "sasl.password": sasl.password,
            }
        if tls:
            client["enable.ssl.certificate.verification"] = not tls.insecure_skip_verify
            if authority := tls.ca_certificate_secret_ref:
                client["ssl.ca.pem"] = await authority.read(authority.ca_field, config)
            if own := tls.client_certificate_secret_ref:
                client["ssl.certificate.pem"] = await own.read(own.cert_field, config)
                client["ssl.key.pem"] = await own.read(own.key_field, config)
        return client, secrets
