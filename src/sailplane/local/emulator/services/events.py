"""EventBridge: adds the call that edits an event bus."""

from typing import Any

from moto.events.responses import EventsHandler

from sailplane.local.emulator.patching import Answer, add_actions


def patch() -> None:
    add_actions(EventsHandler, update_event_bus)


def update_event_bus(call: Any) -> Answer:
    bus = call.events_backend.describe_event_bus(call._get_param("Name"))
    bus.description = call._get_param("Description", bus.description)
    bus.kms_key_identifier = call._get_param("KmsKeyIdentifier")
    bus.dead_letter_config = call._get_param("DeadLetterConfig")
    return {"Arn": bus.arn, "Name": bus.name, "Description": bus.description}
