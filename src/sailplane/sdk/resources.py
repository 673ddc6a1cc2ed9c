"""What the author of a provider writes for each kind."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from sailplane.errors import SailplaneError


class Refused(SailplaneError):
    """The service said no, and nothing has changed. Any other exception from `create` leaves the outcome unknown."""


class Resource:
    """A kind, named after its class. One instance serves one reconcile of one object.

    Annotate `spec` and `config` with their models, and `observe` with the model of what it returns. A method may
    be `async`; a plain one runs in a thread. An exception becomes a condition on the object.
    """

    named_by_user: ClassVar[bool] = True
    """False if the service chooses the name. Then `create` returns it."""
    subgroup: ClassVar[str] = ""
    """A prefix for the provider's API group: `topic` gives `topic.kafka.crossplane.io`."""
    holds_data: ClassVar[bool] = True
    """False if creating the resource again brings back all that was in it, as with a permission."""
    always_exists: ClassVar[bool] = False
    """True for a setting that `observe` finds before any `create`. Managing one then needs no adoption."""
    id_field: ClassVar[str] = ""
    """The field of `status.atProvider`, if any, that changes when the resource is recreated under the same name."""

    spec: Any
    config: Any
    name: str
    """The external name."""
    uid: str
    """The object's UID. `create` can tag the resource with it, so that `find` can search for the tag."""
    service_id: str = ""
    """A stable ID of the account or server within which names are unique. `open` may set it.

    Without it, two ProviderConfigs are assumed to reach different services.
    """
    removed: Mapping[str, Sequence[str]]
    """For `update`: the keys that the user has removed from each dict field, as in `{"config": ["retention.ms"]}`."""

    connection_details: dict[str, str]
    """The connection secret's data. Any method may add keys. Those from `create` are kept, as they may be one-off."""
    unready: str = ""
    """Why the resource cannot be used yet. `observe` may set it."""

    def open(self) -> Any:
        """Runs first in each reconcile, to connect to the service."""

    def close(self) -> Any:
        """Runs last in each reconcile, if `open` has succeeded."""

    def observe(self) -> Any:
        """The resource's state, or None if it does not exist. What the spec sets is compared with it."""
        raise NotImplementedError

    def check(self) -> Any:
        """Raise if the spec cannot work. It runs before each create and update."""

    def create(self) -> Any:
        raise NotImplementedError

    def update(self) -> Any:
        raise Refused("it cannot be updated. Undo the edit")

    def delete(self) -> Any:
        raise NotImplementedError

    def find(self) -> Any:
        """If the service chooses names: the name of the resource that `create` has made for this object, or None.

        Without this method, an object whose create was interrupted waits for a user to step in. The method also runs
        before `create`; if it finds a resource then, the user must adopt that resource.
        """
        raise NotImplementedError
