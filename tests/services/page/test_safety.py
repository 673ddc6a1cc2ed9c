"""What the page may show, and to whom."""

import base64
import json
import re

import aiohttp
import pytest
import yaml
from playwright.async_api import expect

from tests.support import objects as k
from tests.support.browser import opened, serving
from tests.support.page_objects import composed, composition, config_map, define
from tests.support.providers import provide

pytestmark = pytest.mark.service
RBAC = "rbac.authorization.k8s.io/v1"
PASSWORD = "correct-horse-battery"


async def test_the_server_refuses_strangers_and_writes(plane):
    async with serving(plane) as address, aiohttp.ClientSession() as session:
        for method, path, headers, status in (
            ("GET", "api/changes", {}, 401),
            ("GET", "api/object", {"Authorization": "Bearer wrong"}, 401),
            ("GET", "", {"Host": "example.org"}, 403),
            ("POST", "", {}, 405),
        ):
            async with session.request(method, address.partition("#")[0] + path, headers=headers) as answer:
                assert answer.status == status


async def test_a_secrets_data_never_reaches_the_browser(tab, kube, unique):
    secret = k.make(
        "v1", "Secret", unique, "default", annotations={"copy": PASSWORD}, stringData={"a": PASSWORD}
    )
    url = config_map(unique, "url", url=f"postgres://app:{PASSWORD}@db/app")
    xr = await k.ready(kube, await k.apply(kube, await define(kube, unique, composed("login", secret), url)))
    await tab.show(xr)
    for name in ("login", "url"):
        await tab.open_tab("Summary")
        await tab.pick(name)
        for view, text in (("Changes", "Kubernetes records"), ("Drift", "No drift"), ("YAML", "metadata:")):
            await tab.open_tab(view)
            await expect(tab.panel).to_contain_text(text)
    received = await tab.received()
    assert "postgres://app:" in received
    assert PASSWORD not in received
    assert base64.b64encode(PASSWORD.encode()).decode() not in received


async def test_a_failing_template_shows_its_line_unless_that_has_a_secrets_value(tab, kube, unique):
    secret = f"apiVersion: v1\nkind: Secret\nstringData:\n  password: {PASSWORD}{{{{ nope }}}}"
    await tab.show(await k.apply(kube, await define(kube, unique, secret)))
    cause = tab.panel.locator(".card").get_by_role("definition").first
    await expect(cause).to_contain_text("line 4")
    for view in ("Events", "YAML", "Drift"):
        await tab.open_tab(view)
        await expect(tab.panel).to_contain_text("line 4")
    assert PASSWORD not in await tab.received()

    await k.apply(kube, composition(unique, "kind: ConfigMap\nnote: <b>{{ nope }}</b>"))
    await tab.open_tab("Summary")
    await expect(cause).to_contain_text("line 2")
    assert "2 | note: <b>{{ nope }}</b>" in map(str.strip, (await cause.inner_text()).splitlines())


async def claimed(kube, unique):
    await provide(kube, "provider-nop", "xpkg.upbound.io/crossplane-contrib/provider-nop:v0.4.0")
    broken = {
        "forProvider": {"conditionAfter": [{"conditionType": "A", "conditionStatus": "True", "time": "soon"}]}
    }
    nop = composed("engine", k.make("nop.crossplane.io/v1alpha1", "NopResource", "", spec=broken))
    other = await define(
        kube, unique, nop, config_map("{{ .observed.composite.resource.metadata.name }}", "tone")
    )
    claim = k.make(other["apiVersion"], "App", "shop", unique, spec={})
    await k.apply(kube, k.make("v1", "Namespace", unique), claim, other)
    return await k.condition(kube, claim, "Synced", containing="soon")


async def test_one_namespace_shows_a_claims_whole_tree(plane, kube, unique):
    claim = await claimed(kube, unique)
    async with opened(plane, "-n", unique) as tab:
        await expect(tab.rows.locator(".line")).to_have_text(
            [f"shopApp in {unique}", "shopXApp", "engineNopResource", "toneConfigMap"]
        )
        await tab.show(claim)
        await expect(tab.state).to_have_text("Failing beneath")
        await tab.pick("engine")
        await expect(tab.panel).to_contain_text("spec.forProvider.conditionAfter")


async def test_a_tenant_sees_the_tree_as_far_as_they_may_read_it(plane, kube, unique, tmp_path):
    claim, group = await claimed(kube, unique), f"{unique}.example.org"

    def grant(kind, namespace, resource, *verbs):
        rules = [{"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}]
        binding = {
            "roleRef": {"apiGroup": RBAC.partition("/")[0], "kind": kind, "name": unique},
            "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": unique}],
        }
        role = k.make(RBAC, kind, unique, namespace, rules=rules)
        return role, k.make(RBAC, f"{kind}Binding", unique, namespace, **binding)

    await k.apply(
        kube,
        k.make("v1", "ServiceAccount", "tenant", unique),
        *grant("Role", unique, "apps", "get", "list", "watch"),
        *grant("ClusterRole", "", "xapps", "get"),
    )
    config = yaml.safe_load(plane.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": await kube.token_for("tenant", unique, 3600)}
    (path := tmp_path / "kubeconfig").write_text(json.dumps(config))
    async with opened(plane, "-n", unique, "--kubeconfig", path) as tab:
        await expect(tab.rows.and_(tab.page.locator(".unreadable"))).to_have_count(2)
        await tab.rows.filter(has_text="XApp").click()
        await expect(tab.state).to_have_text("Failing beneath")
        await expect(tab.panel.locator(".card")).to_have_text([re.compile("soon")])
        await tab.rows.filter(has_text="NopResource").click()
        await expect(tab.panel).to_contain_text("You may not read it")
        await tab.show(claim, "events")
        await expect(tab.panel).to_contain_text("You may not read its events")
        await expect(tab.page.get_by_role("alert")).to_be_empty()
    async with opened(plane, "--kubeconfig", path) as tab:
        await expect(tab.main).to_contain_text("sailplane ui --namespace")
