"""SQS: keeps a queue's policy when other attributes are set. moto would clear it."""

from collections.abc import Callable
from typing import Any

from moto.sqs.models import SQSBackend

from sailplane.local.emulator.patching import wrap


def patch() -> None:
    wrap(SQSBackend, "set_queue_attributes", _set_attributes)


def _set_attributes(
    original: Callable[..., Any], backend: Any, queue_name: str, attributes: dict[str, Any]
) -> Any:
    return original(backend, queue_name, {"Policy": backend.get_queue(queue_name).policy} | attributes)
