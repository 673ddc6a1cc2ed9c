"""provider-confluent's KafkaTopic, over Confluent's REST API, version 3."""

import base64
from typing import Any

import msgspec

from sailplane.api.objects import Obj, dig
from sailplane.builtin.providers.json_http import Service, segment
from sailplane.builtin.providers.partitions import refuse_to_shrink
from sailplane.errors import SailplaneError
from sailplane.managed.provider import Provider, ProviderSettings
from sailplane.managed.provider_configs.configs import Groups
from sailplane.sdk import Credentials, Immutable, Model, Refused, Resource, Secret
from sailplane.sdk.implementation import Implementation

_DEFAULT_PARTITIONS = 6
_UNKNOWN_TOPIC = 40403


class Config(Model):
    credentials: Credentials


class ApiKey(Model):
    key: Secret
    secret: Secret


class Cluster(Model):
    id: str | None = None
    id_ref: Obj | None = None
    id_selector: Obj | None = None


class TopicSpec(Model):
    topic_name: Immutable[str | None] = None
    kafka_cluster: Immutable[list[Cluster] | None] = None
    partitions_count: int | None = None
    config: dict[str, str] | None = None
    rest_endpoint: str | None = None
    credentials: list[ApiKey] | None = None


class TopicState(Model):
    id: str
    topic_name: str
    kafka_cluster: list[Cluster]
    partitions_count: int
    config: dict[str, str]
    rest_endpoint: str


class KafkaTopic(Resource):
    named_by_user = False
    spec: TopicSpec
    config: Config

    async def open(self) -> None:
        try:
            shared = msgspec.json.decode(self.config.credentials or "{}", type=dict[str, str])
        except msgspec.DecodeError:
            raise SailplaneError(
                "the ProviderConfig's credentials must be a JSON object of strings"
            ) from None
        own, home = next(iter(self.spec.credentials or ()), None), shared.get("kafka_rest_endpoint", "")
        self._endpoint = self.spec.rest_endpoint or home
        key, secret = (
            (own.key, own.secret) if own else (shared.get("kafka_api_key"), shared.get("kafka_api_secret"))
        )
        if not (self._endpoint and key and secret):
            raise SailplaneError(
                "set spec.forProvider.restEndpoint and credentials, or put kafka_rest_endpoint, kafka_api_key and "
                "kafka_api_secret into the ProviderConfig's credentials"
            )
        if not own and home and home.rstrip("/") != self._endpoint.rstrip("/"):
            raise SailplaneError(
                "the ProviderConfig's key is for another restEndpoint. Set spec.forProvider.credentials"
            )
        self._cluster = next((each.id for each in self.spec.kafka_cluster or ()), None) or shared.get(
            "kafka_id"
        )
        self.service_id = "Confluent"  # A constant will do: external names contain the unique cluster ID.
        self._service = Service(
            "Confluent",
            self._endpoint,
            {"Authorization": "Basic " + base64.b64encode(f"{key}:{secret}".encode()).decode()},
        )

    async def check(self) -> None:
        if not (self._cluster and self.spec.topic_name):
            raise Refused(
                "spec.forProvider.topicName and kafkaCluster[0].id are required. "
                "The kind Cluster is not built in, so idRef and idSelector cannot stand in"
            )

    async def observe(self) -> TopicState | None:
        if (topic := await self._ask("GET", self._path(self.name))) is None:
            return None
        settings = dig(await self._ask("GET", f"{self._path(self.name)}/configs"), "data") or ()
        config = {
            each["name"]: each["value"]
            for each in settings
            if each.get("value") is not None
            and (each["name"] in (self.spec.config or {}) or each.get("source") == "DYNAMIC_TOPIC_CONFIG")
        }
        cluster, _, name = self.name.partition("/")
        given = next(iter(self.spec.kafka_cluster or ()), Cluster())
        clusters = [msgspec.structs.replace(given, id=cluster)]
        self._found = TopicState(self.name, name, clusters, topic["partitions_count"], config, self._endpoint)
        return self._found

    async def find(self) -> str | None:
        await self.check()
        name = f"{self._cluster}/{self.spec.topic_name}"
        return name if await self._ask("GET", self._path(name)) else None

    async def create(self) -> str:
        spec = self.spec
        topic = {
            "topic_name": spec.topic_name,
            "partitions_count": spec.partitions_count or _DEFAULT_PARTITIONS,
            "configs": [{"name": name, "value": value} for name, value in (spec.config or {}).items()],
        }
        await self._ask("POST", f"/kafka/v3/clusters/{segment(self._cluster)}/topics", topic)
        return f"{self._cluster}/{spec.topic_name}"

    async def update(self) -> None:
        path, found, wanted = self._path(self.name), self._found, self.spec.partitions_count
        changed = (self.spec.config or {}).items() - found.config.items()
        changes = [{"name": name, "value": value} for name, value in sorted(changed)]
        changes += [{"name": name, "operation": "DELETE"} for name in self.removed.get("config", ())]
        if changes:
            await self._ask("POST", f"{path}/configs:alter", {"data": changes})
        if wanted and wanted != found.partitions_count:
            refuse_to_shrink("partitionsCount", found.partitions_count, wanted)
            await self._ask("PATCH", path, {"partitions_count": wanted})

    async def delete(self) -> None:
        await self._ask("DELETE", self._path(self.name))

    def _path(self, name: str) -> str:
        cluster, _, topic = name.partition("/")
        if not (cluster and topic):
            raise Refused(f"the external name must be <cluster id>/<topic>, and is {name}")
        return f"/kafka/v3/clusters/{segment(cluster)}/topics/{segment(topic)}"

    async def _ask(self, method: str, path: str, body: Any = None) -> Any:
        """Send a request. Return None if the topic does not exist; the 404 of an unknown cluster is an error."""
        answer = await self._service.ask(method, path, body)
        if answer.status < 300:
            return answer.body
        is_unknown = answer.status == 404 and dig(answer.body, "error_code") == _UNKNOWN_TOPIC
        if is_unknown and method in ("GET", "DELETE"):
            return None
        raise (Refused if answer.status < 500 else SailplaneError)(self._service.error_message(answer))


def implementation(settings: ProviderSettings) -> Provider:
    return Implementation(
        settings, Groups("confluent.crossplane.io", version="v1beta1"), "v1alpha1", [KafkaTopic]
    )
