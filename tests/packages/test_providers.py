"""Providers that are pulled. Their program is a plain server, which is enough to start, reach and stop it."""

import socket
from urllib.parse import urlsplit

from sailplane.api.kinds import ACTIVATION_POLICY
from sailplane.api.objects import GVK, name_of
from tests.packages.lab import HOME
from tests.support import objects as k
from tests.support.access import may
from tests.support.registry import crd, meta
from tests.support.waiting import eventually


def webhooks(group):
    hook = {
        "name": f"things.{group}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "any", "namespace": "any", "path": "/validate"}},
        "rules": [
            {"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CONNECT"], "resources": ["things"]}
        ],
    }
    return k.make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "any", webhooks=[hook])


def runtime_config(name, **container):
    pod = {"containers": [{"name": "package-runtime", **container}]}
    spec = {"deploymentTemplate": {"spec": {"selector": {}, "template": {"spec": pod}}}}
    return k.make("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig", name, spec=spec)


def is_open(url):
    with socket.socket() as probe:
        return probe.connect_ex((urlsplit(url).hostname, urlsplit(url).port)) == 0


async def test_a_provider_runs_upgrades_and_waits_for_its_resources(lab, kube, plane, server_image):
    things, old = crd(lab.group), crd(lab.group, "Old")
    one = await lab.push("p:v1", meta("Provider"), things, old, webhooks(lab.group), runtime=server_image)
    two = await lab.push("p:v2", meta("Provider"), things, webhooks(lab.group), runtime=server_image)
    provider = await lab.healthy(await lab.install("p", one, "Provider"))
    hooks = k.make(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        f"crossplane-provider-{lab.name('p')}",
    )

    async def address():
        return (await k.read(kube, hooks))["webhooks"][0]["clientConfig"]["url"]

    first = await address()
    assert first.startswith("https://127.0.0.1:") and first.endswith("/validate") and is_open(first)
    await eventually(lambda: "serving on port" in plane.sailplane("logs", lab.name("p")).stdout)
    left = await k.apply(kube, k.make(f"{lab.group}/v1", "Old", "left"))
    provider = await lab.healthy(await lab.install("p", two, "Provider"))
    await eventually(lambda: not is_open(first))
    account = f"system:serviceaccount:{HOME}:{provider['status']['currentRevision']}"
    await eventually(lambda: may(kube, account, "watch", f"olds.{lab.group}"))
    assert not await may(kube, account, "list", "providers.pkg.crossplane.io")

    rival = await lab.install("rival", await lab.push("rival:v1", meta("Provider"), things), "Provider")
    await lab.fails(rival, f"belongs to the Provider {lab.name('p')}")
    await k.delete(kube, rival)
    second = await address()
    await k.delete(kube, provider, propagation="Foreground")
    await k.condition(kube, provider, "Installed", "False", "Old left")
    await eventually(lambda: is_open(second))
    await k.delete(kube, left)
    roles = [
        k.make(
            "rbac.authorization.k8s.io/v1",
            kind,
            f"crossplane:provider:{provider['status']['currentRevision']}:system",
        )
        for kind in ("ClusterRole", "ClusterRoleBinding")
    ]
    await k.gone(kube, provider, things, old, hooks, *roles)
    await eventually(lambda: not is_open(second))


async def test_an_unhealthy_provider_gives_the_cause(lab, kube, server_image):
    image = await lab.push("p:v1", meta("Provider"), runtime=server_image)
    provider = await lab.install("p", image, "Provider", runtimeConfigRef={"name": lab.token})
    await lab.fails(provider, f"The DeploymentRuntimeConfig {lab.token} does not exist")
    hidden = {"name": "WORD", "valueFrom": {"secretKeyRef": {"name": lab.token, "key": "word"}}}
    await k.apply(kube, runtime_config(lab.token, args=["--$(WORD)"], env=[hidden]))
    await lab.fails(provider, f"the Secret {HOME}/{lab.token} does not exist")
    await k.apply(kube, k.make("v1", "Secret", lab.token, HOME, stringData={"word": "swordfish"}))
    assert "swordfish" not in await lab.fails(provider, "unknown flag: --<secret>")
    await k.apply(kube, runtime_config(lab.token, command=["/bin/sh"]))
    await lab.fails(provider, "cannot run /bin/sh: No such file")
    await k.apply(kube, runtime_config(lab.token, resources={"limits": {"memory": "100Ki"}}))
    await lab.fails(provider, "It ran out of memory at its limit of 100Ki")
    await k.apply(kube, runtime_config(lab.token))
    await lab.healthy(provider)
    await lab.fails(
        await lab.install("p", await lab.push("p:bare", meta("Provider")), "Provider"), "holds no program"
    )
    await k.delete(kube, provider)


async def test_permission_requests_are_checked(lab, kube, server_image):
    wanted = {"apiGroups": [f"other.{lab.group}"], "resources": ["gadgets"], "verbs": ["get", "list"]}
    described = meta("Provider", controller={"permissionRequests": [wanted]})
    provider = await lab.install(
        "p", await lab.push("p:v1", described, crd(lab.group), runtime=server_image), "Provider"
    )
    await lab.fails(provider, f"not allowed: get gadgets.other.{lab.group}, list")
    account = f"system:serviceaccount:{HOME}:{name_of((await lab.revisions(provider))[0])}"
    assert not await may(kube, account, "get", f"gadgets.other.{lab.group}")
    labels = {"rbac.crossplane.io/aggregate-to-allowed-provider-permissions": "true"}
    allowing = k.make(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        lab.token,
        labels=labels,
        rules=[wanted | {"verbs": ["*"]}],
    )
    await k.apply(kube, allowing)
    await lab.healthy(provider)
    await eventually(lambda: may(kube, account, "get", f"gadgets.other.{lab.group}"))
    assert not await may(kube, account, "delete", f"gadgets.other.{lab.group}")
    await k.delete(kube, provider)


async def test_a_safe_start_provider_gets_its_kinds_from_a_policy(lab, kube, server_image):
    described = meta("Provider", capabilities=["SafeStart"])
    activate = {"activate": [f"*.{lab.group}"]}
    await k.apply(
        kube, k.make(ACTIVATION_POLICY.api_version, ACTIVATION_POLICY.kind, lab.group, spec=activate)
    )
    provider = await lab.install(
        "p", await lab.push("p:v1", described, crd(lab.group), runtime=server_image), "Provider"
    )
    await k.condition(kube, crd(lab.group), "Established")
    definition = await kube.get(
        GVK("apiextensions.crossplane.io", "v1alpha1", "ManagedResourceDefinition"), f"things.{lab.group}"
    )
    assert definition["spec"]["state"] == "Active" and definition["spec"]["versions"][0]["schema"]
    account = f"system:serviceaccount:{HOME}:{(await lab.healthy(provider))['status']['currentRevision']}"
    await eventually(lambda: may(kube, account, "watch", "customresourcedefinitions.apiextensions.k8s.io"))
    await k.delete(kube, provider)
