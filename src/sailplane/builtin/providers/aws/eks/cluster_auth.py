"""EKS ClusterAuth: a kubeconfig in a connection secret, renewed before its token expires.

It has no external resource, so there is nothing to create, update or delete. `observe` does all the work.
"""

import base64
from datetime import timedelta

from sailplane import clock
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.builtin.providers.aws.auth.access import Access
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.durations import parse_duration
from sailplane.managed.contract import Desired, ExternalState, NothingToChange, Observation, SavedState

_FIELD = "spec.forProvider.refreshPeriod"
# A token lasts fifteen minutes.
_LONGEST_PERIOD = 600.0


class ClusterAuth(NothingToChange):
    def __init__(self, access: Access, sdk: Sdk) -> None:
        self._access = access
        self._sdk = sdk

    async def observe(self, desired: Desired) -> Observation | None:
        if is_deleting(desired.obj):
            return None
        region, cluster = desired.parameters["region"], desired.parameters.get("clusterName")
        if not cluster:
            raise SailplaneError("spec.forProvider.clusterName is missing. Set it, or refer to a Cluster.")
        period, saved = _period(desired.parameters), desired.saved_state
        subject = f"{self._access.config}/{region}/{cluster}"
        refreshed = clock.parse_timestamp(saved.public.get("refreshed"))
        is_current = saved.secret and saved.public.get("for") == subject
        # The token is renewed at 80% of the period, because the requeued reconcile may come slightly early.
        if not (is_current and refreshed and clock.now() < refreshed + timedelta(seconds=0.8 * period)):
            login = await self._sdk.ask(self._access, "cluster_login", region, name=cluster)
            if not (login["endpoint"] and login["authority"]):
                raise SailplaneError(f"The cluster {cluster} has no endpoint yet.")
            refreshed = clock.now()
            saved = SavedState({"for": subject, "refreshed": clock.timestamp(refreshed)}, login)
        seen = {"lastRefreshTime": saved.public["refreshed"]}
        state = ExternalState(name_of(desired.obj), seen, saved, _details(cluster, saved.secret))
        return Observation(state, requeue_after=max(period - (clock.now() - refreshed).total_seconds(), 0.1))


def _period(parameters: Obj) -> float:
    try:
        period = parse_duration(parameters.get("refreshPeriod") or "10m")
    except SailplaneError as error:
        raise SailplaneError(f"{_FIELD}: {error}") from None
    if not 1 <= period <= _LONGEST_PERIOD:
        raise SailplaneError(f"{_FIELD} must be between 1s and 10m, since a token lasts 15m.")
    return period


def _details(name: str, login: Obj) -> dict[str, bytes]:
    cluster = {"server": login["endpoint"], "certificate-authority-data": login["authority"]}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": login["token"]}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    return {
        "endpoint": login["endpoint"].encode(),
        "clusterCA": base64.b64decode(login["authority"] + "=="),
        "kubeconfig": yaml.dump(kubeconfig).encode(),
    }
