import asyncio
import base64
import os
import subprocess

from sailplane.api.objects import labels_of
from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from tests.packages.lab import HOME
from tests.support import objects as k
from tests.support.registry import Login, crd, guarded_registry, image_config, meta, pull_secret
from tests.support.waiting import eventually


async def test_upgrade_rollback_history_and_deletion(lab, kube):
    kept, dropped = lab.composition("kept"), lab.composition("dropped")
    one = await lab.configuration("app:v1", lab.composition("kept", version="1"), dropped)
    two = await lab.configuration("app:v2", lab.composition("kept", version="2"))
    three = await lab.configuration("app:v3", lab.composition("kept", version="3"))

    async def moves_to(image, version, states):
        package = await lab.healthy(await lab.install("app", image, commonLabels={"team": "a"}))
        assert labels_of(await k.read(kube, kept)) == {"version": version, "team": "a"}

        async def has_settled():
            assert await lab.states(package) == states
            return True

        await eventually(has_settled)
        return package

    await moves_to(one, "1", [("v1", "Active")])
    uids = [(await k.read(kube, each))["metadata"]["uid"] for each in (kept, dropped)]
    await moves_to(two, "2", [("v1", "Inactive"), ("v2", "Active")])
    await moves_to(one, "1", [("v2", "Inactive"), ("v1", "Active")])
    await moves_to(three, "3", [("v1", "Inactive"), ("v3", "Active")])
    package = await moves_to(two, "2", [("v3", "Inactive"), ("v2", "Active")])
    assert [(await k.read(kube, each))["metadata"]["uid"] for each in (kept, dropped)] == uids
    await k.delete(kube, package)
    await k.gone(kube, kept, dropped)


async def test_a_bad_version_leaves_the_active_revision(lab, kube):
    good = await lab.configuration("app:v1", lab.composition("a"))
    other = await lab.configuration("other:v1", lab.composition("b"))
    await lab.healthy(await lab.install("other", other))
    await lab.healthy(await lab.install("app", good))
    invalid = lab.composition("a") | {"spec": {"mode": "Wrong"}}
    bad = {
        f"{lab.source('app')}:none": "has no version none",
        f"{lab.source('app')}@sha256:{'0' * 64}": "has no version sha256:000",
        await lab.configuration("app:crd", crd(lab.group)): "may not hold the CustomResourceDefinition",
        await lab.configuration(
            "app:taken", lab.composition("b")
        ): f"belongs to the Configuration {lab.name('other')}",
        await lab.configuration("app:invalid", invalid): f"its Composition {lab.name('a')} is refused",
        await lab.push("app:provider", meta("Provider")): "it is a Provider",
        await lab.push(
            "app:future", meta("Configuration", crossplane={"version": ">=v3"})
        ): "asks for Crossplane >=v3",
        await lab.push("app:yaml", stream=b"a: [b"): "package.yaml:",
        "Not An Image": "is not an image reference",
    }
    for image, said in bad.items():
        await lab.fails(package := await lab.install("app", image), said)
        assert await lab.states(package) == [("v1", "Active")]
    await lab.healthy(
        await lab.install("app", f"{lab.source('app')}:future", ignoreCrossplaneConstraints=True)
    )
    await lab.healthy(lab.package("other"))


async def test_manual_activation_and_pausing(lab, kube):
    one, two = [await lab.configuration(f"app:v{n}", lab.composition("a", version=str(n))) for n in (1, 2)]
    await lab.healthy(await lab.install("app", one))
    package = await lab.install("app", two, revisionActivationPolicy="Manual")
    await lab.fails(package, "Set spec.desiredState")
    assert await lab.states(package) == [("v1", "Active"), ("v2", "Inactive")]
    await k.patch(kube, (await lab.revisions(package))[1], spec={"desiredState": "Active"})
    await lab.healthy(package)
    await k.patch(
        kube, package, metadata={"annotations": {"crossplane.io/paused": "true"}}, spec={"package": one}
    )
    await k.condition(kube, package, "Synced", "False", "paused")
    assert await lab.states(package) == [("v1", "Inactive"), ("v2", "Active")]


async def test_pull_policies(lab, kube):
    image = await lab.configuration("app:moving", lab.composition("a", version="1"))
    await lab.fails(await lab.install("app", image, packagePullPolicy="Never"), "not in the cache")
    await lab.healthy(await lab.install("app", image))
    await lab.configuration("app:moving", lab.composition("a", version="2"))
    for policy, version in (("Never", "1"), ("IfNotPresent", "1"), ("Always", "2")):
        await lab.healthy(await lab.install("app", image, packagePullPolicy=policy))
        assert labels_of(await k.read(kube, lab.composition("a"))) == {"version": version}


async def test_pull_secrets_serve_a_package_and_its_dependency(lab, kube, tmp_path):
    with guarded_registry(tmp_path) as private:
        needed = f"{private.host}/{lab.token}/base"
        await private.push(f"{lab.token}/base:v1.0.0", meta("Configuration"))
        image = await private.push(
            f"{lab.token}/app:v1", meta("Configuration", "app", ("configuration", needed, ">=v1"))
        )
        await lab.fails(await lab.install("app", image), "wants a login")
        await lab.fails(
            package := await lab.install("app", image, packagePullSecrets=[{"name": lab.token}]),
            "does not exist",
        )
        await k.apply(kube, pull_secret(lab.token, private.host, Login("ada", "wrong-horse")))
        assert "horse" not in await lab.fails(package, "refused the login")
        await k.apply(kube, pull_secret(lab.token, private.host))
        await lab.fails(package, "its versions cannot be listed")
        await k.apply(
            kube,
            image_config(
                lab.token, needed, registry={"authentication": {"pullSecretRef": {"name": lab.token}}}
            ),
        )
        await lab.healthy(package)
        applied = (await k.read(kube, lab.package("base")))["status"]["appliedImageConfigRefs"]
        assert applied == [{"name": lab.token, "reason": "SetImagePullSecret"}]
        await k.delete(kube, package, lab.package("base"))


async def test_only_what_the_key_has_signed_is_installed(lab, kube, tmp_path):
    cosign = await fetch(pins.cosign(pins.this_platform()))

    def run(folder, *arguments):
        (tmp_path / folder).mkdir(exist_ok=True)
        env = {"COSIGN_PASSWORD": "", "HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        subprocess.run([cosign, *arguments], cwd=tmp_path / folder, env=env, check=True, capture_output=True)

    offline = ("--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false", "-y")
    images = {name: await lab.configuration(f"app:{name}") for name in ("unsigned", "stranger", "v2", "v3")}
    await asyncio.gather(*(asyncio.to_thread(run, each, "generate-key-pair") for each in ("ours", "theirs")))
    run("theirs", "sign", *offline, images["stranger"])
    run("ours", "sign", *offline, "--new-bundle-format=false", images["v2"])
    run("ours", "sign", *offline, images["v3"])
    key = base64.b64encode((tmp_path / "ours/cosign.pub").read_bytes()).decode()
    authority = {"name": "us", "key": {"secretRef": {"name": lab.token, "key": "pub"}}}

    async def demand(**more):
        verification = {"provider": "Cosign", "cosign": {"authorities": [authority | more]}}
        await k.apply(kube, image_config(lab.token, f"{lab.source('app')}:", verification=verification))

    await k.apply(kube, k.make("v1", "Secret", lab.token, HOME, data={"pub": key}))
    await demand()
    for name in ("unsigned", "stranger"):
        await lab.fails(package := await lab.install("app", images[name]), "no authority has signed it")
        assert await lab.revisions(package) == []
    for name in ("v2", "v3"):
        await lab.healthy(await lab.install("app", images[name]))
    await demand(attestations=[{"name": "tested", "predicateType": "https://example.org/tested"}])
    await lab.fails(package, "no authority has signed it")
    await k.delete(kube, package)
