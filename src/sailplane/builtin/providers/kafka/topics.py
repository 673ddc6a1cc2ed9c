"""Topics. Settings that the spec does not name are left alone: resetting a retention could delete data."""

from confluent_kafka import KafkaError, TopicCollection
from confluent_kafka.admin import (
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ConfigSource,
    NewPartitions,
    NewTopic,
    ResourceType,
)

from sailplane.builtin.providers.kafka.broker import BrokerError, BrokerResource
from sailplane.builtin.providers.partitions import refuse_to_shrink
from sailplane.sdk import Model, Refused


class TopicSpec(Model):
    partitions: int
    replication_factor: int
    config: dict[str, str] | None = None


class TopicState(TopicSpec):
    id: str = ""


class Topic(BrokerResource):
    subgroup = "topic"
    id_field = "id"
    spec: TopicSpec

    def observe(self) -> TopicState | None:
        try:
            topic = self.answer(self.admin.describe_topics(TopicCollection([self.name])))
            entries = self.answer(
                self.admin.describe_configs([ConfigResource(ResourceType.TOPIC, self.name)])
            )
        except BrokerError as error:
            if error.code == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise
        config = {
            name: entry.value
            for name, entry in entries.items()
            if entry.value is not None
            and (name in (self.spec.config or {}) or entry.source == ConfigSource.DYNAMIC_TOPIC_CONFIG.value)
        }
        self._found = TopicState(
            len(topic.partitions), len(topic.partitions[0].replicas), config, str(topic.topic_id)
        )
        return self._found

    def create(self) -> None:
        spec = self.spec
        new = NewTopic(self.name, spec.partitions, spec.replication_factor, config=spec.config or {})
        self.answer(self.admin.create_topics([new]))

    def update(self) -> None:
        """Update `config` first, so that it is corrected even if a change of partitions or replicas is refused."""
        spec, found = self.spec, self._found
        changed = (spec.config or {}).items() - (found.config or {}).items()
        entries = [_entry(name, value) for name, value in sorted(changed)]
        entries += [_entry(name, None) for name in self.removed.get("config", ())]
        if entries:
            resource = ConfigResource(ResourceType.TOPIC, self.name, incremental_configs=entries)
            self.answer(self.admin.incremental_alter_configs([resource]))
        refuse_to_shrink("partitions", found.partitions, spec.partitions)
        if spec.partitions > found.partitions:
            self.answer(self.admin.create_partitions([NewPartitions(self.name, spec.partitions)]))
        if spec.replication_factor != found.replication_factor:
            raise Refused(
                f"spec.forProvider.replicationFactor is {spec.replication_factor}, and the topic has "
                f"{found.replication_factor}. Undo the edit, or reassign the partitions with Kafka's tools"
            )

    def delete(self) -> None:
        self.answer(self.admin.delete_topics([self.name]))


def _entry(name: str, value: str | None) -> ConfigEntry:
    operation = AlterConfigOpType.DELETE if value is None else AlterConfigOpType.SET
    return ConfigEntry(name, value, incremental_operation=operation)
