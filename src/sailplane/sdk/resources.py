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
    """What goes in front of the provider's API group."""
    holds_data: ClassVar[bool] = True
    """False if creating the resource again brings back all that was in it, as with a permission."""
    always_exists: ClassVar[bool] = False
    """True for a setting that `observe` finds before any `create`. Managing one then needs no adoption."""
    id_field: ClassVar[str] = ""
    """The field of `status.atProvider`, if any, that tells a resource from a later one of the same name."""

    spec: Any
    config: Any
    name: str
    """The external name."""
    uid: str
    """The object's UID. `create` can tag the resource with it, so that `find` can search for the tag."""
    service_id: str = ""
    """`open` may set it to a lasting ID of the account or the server in which names are unique.

    Without it, each ProviderConfig is taken to lead to a service of its own.
    """
    removed: Mapping[str, Sequence[str]]
    """For `update`: by field, the keys that the user has taken out of a dict."""

    connection_details: dict[str, str]
    """Any method may add to them. Those from `create` are kept, since a service may tell them only once."""
    unready: str = ""
    """`observe` sets it to say why the resource cannot be used yet."""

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

        Without this method, an object whose create was interrupted waits for a person. It also runs before `create`,
        and a resource that it finds then has to be adopted.
        """
        raise NotImplementedError
