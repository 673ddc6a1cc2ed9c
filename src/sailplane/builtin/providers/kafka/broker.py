"""The base class of Kafka's kinds, which connects to the brokers and waits for their answers."""

import time
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any, cast

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

from sailplane.errors import SailplaneError
from sailplane.sdk import Credentials, Model, Refused, Resource

TIMEOUT = 20.0
_FINAL = (KafkaError._AUTHENTICATION, KafkaError._SSL, KafkaError._ALL_BROKERS_DOWN)


class Config(Model):
    credentials: Credentials


class BrokerError(Refused):
    def __init__(self, error: KafkaError) -> None:
        super().__init__(f"Kafka: {error.str()}")
        self.code = error.code()


class BrokerResource(Resource):
    config: Config
    """The type hint defines the ProviderConfig's schema, but the value is a dict of the Kafka client's settings."""

    def open(self) -> None:
        self._failures: list[KafkaError] = []
        quiet: dict[str, Any] = {"error_cb": self._failures.append, "log_level": 0, "client.id": "sailplane"}
        try:
            self.admin: Any = AdminClient(cast(dict[str, Any], self.config) | quiet)
        except KafkaException as error:
            raise SailplaneError(f"the credentials are refused: {error.args[0].str()}") from None
        try:
            self.service_id = self.answer(self.admin.describe_cluster()).cluster_id or ""
        except SailplaneError:
            self.close()
            raise

    def close(self) -> None:
        # Dropping the client blocks until its threads end, so it happens here and not on the event loop.
        del self.admin

    def answer(self, asked: Future[Any] | dict[Any, Future[Any]]) -> Any:
        """Wait for a result. Fail at once if the brokers are down or refuse the login, instead of retrying."""
        (future,) = asked.values() if isinstance(asked, dict) else (asked,)
        deadline = time.monotonic() + TIMEOUT
        while not future.done():
            self.admin.poll(0.005)
            if any(each.code() in _FINAL for each in self._failures) or time.monotonic() > deadline:
                raise SailplaneError(f"cannot reach the brokers: {_cause(self._failures)}")
        try:
            return future.result()
        except KafkaException as failure:
            error = failure.args[0]
            # A negative code comes from the client library, not a broker. As with a timeout, the outcome is unknown.
            if error.code() < 0 or error.code() == KafkaError.REQUEST_TIMED_OUT:
                raise SailplaneError(f"Kafka gave no answer: {error.str()}") from None
            raise BrokerError(error) from None


def _cause(failures: Iterable[KafkaError]) -> str:
    texts = [
        each.str() for each in sorted(failures, key=lambda each: each.code() != KafkaError._AUTHENTICATION)
    ]
    return texts[0].partition(" (after ")[0] if texts else f"no answer within {TIMEOUT:g}s"
