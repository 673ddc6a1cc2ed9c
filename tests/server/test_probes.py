import time
from datetime import timedelta

from sailplane import certs, clock
from sailplane.api import certificates
from sailplane.api.objects import SECRET
from sailplane.server.probes import Health
from sailplane.workflows.installation.certificates import keep_certificates
from tests.support import objects as k
from tests.support.metrics import scrape
from tests.support.packages import install
from tests.support.waiting import eventually


def test_a_stuck_loop_is_noticed(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    health = Health(stuck_after=60)
    assert (health.alive()[0], health.ready()[0]) == (200, 503)
    monkeypatch.setattr(time, "monotonic", lambda: 61)
    assert health.alive() == (503, b"the event loop has been stuck for 61 s")


async def test_certificates_are_renewed_and_the_old_authority_stays_trusted(kube, unique, monkeypatch):
    await k.apply(
        kube, k.make("v1", "Namespace", unique), k.make("v1", "Secret", certificates.ROOT_CA, unique)
    )
    first = await keep_certificates(kube, unique, "server")
    assert await keep_certificates(kube, unique, "server") == first
    later = clock.now() + certs.LIFETIME - timedelta(days=300)
    monkeypatch.setattr(clock, "now", lambda: later)
    second = await keep_certificates(kube, unique, "server")
    authority = await kube.get(SECRET, certificates.ROOT_CA, unique)
    assert certs.is_fresh(certificates.pair_in(second), certificates.pair_in(authority))
    assert certificates.value_in(first, "ca.crt") in certificates.value_in(second, "ca.crt")


async def test_metrics_have_upstreams_names(plane, kube, unique):
    await install(kube, "provider-nop")
    ready = {"conditionAfter": [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]}
    nop = await k.ready(
        kube,
        await k.apply(
            kube,
            k.make("nop.crossplane.io/v1alpha1", "ClusterNopResource", unique, spec={"forProvider": ready}),
        ),
    )
    url, gvk = plane.status()["metrics"]["controller"], "Kind=ClusterNopResource"

    def are_counted():
        found = scrape(url)
        for name in ("ready", "exists", "first_time_to_readiness_seconds_count"):
            assert found(f"crossplane_managed_resource_{name}", gvk) == 1
        return found("sailplane_cloud_calls_total", gvk) and found(
            "controller_runtime_reconcile_total", "clusternop"
        )

    await eventually(are_counted, interval=1)
    await k.delete(kube, nop)
