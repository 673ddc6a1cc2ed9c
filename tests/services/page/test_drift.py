"""The Drift tab says what differs, and never that all is well with what it has not checked."""

import pytest
from playwright.async_api import expect

from tests.e2e.test_drift_events import REGION, reporting
from tests.support import objects as k
from tests.support.aws import account, resource
from tests.support.page_objects import SELDOM, config_map, define, resources_of
from tests.support.reconciles import until_idle

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]
MARKUP = "<img src=x onerror=alert(1)>"


async def test_a_route_that_was_deleted_in_the_cloud_has_gone(network, aws_plane, kube, tab):
    await tab.show(network, "drift")
    await expect(tab.panel).to_contain_text("The cloud matches 8 managed resources")

    made, ec2 = await resources_of(kube, network), aws_plane.aws("ec2", "eu-west-1")
    await until_idle(aws_plane, "managed/route.ec2")
    ec2.delete_route(RouteTableId=k.external_name(made["route-table"]), DestinationCidrBlock="0.0.0.0/0")
    ec2.create_tags(Resources=[k.external_name(made["vpc"])], Tags=[{"Key": "network", "Value": MARKUP}])
    await tab.page.get_by_role("button", name="Check again").click()
    route, vpc = (tab.section("In the cloud").locator(".card").nth(at) for at in (0, 1))
    await expect(route).to_contain_text("Route internet-route has gone from the cloud")
    await expect(route).to_contain_text(k.external_name(made["internet-route"]))
    await expect(route).to_contain_text("The controller will create")
    await expect(vpc.get_by_role("row").last).to_contain_text(f"tags[network]Changed outside{MARKUP}")
    await expect(tab.page.locator("img")).to_have_count(0)


async def test_a_paused_xr_is_reported_as_not_checked(tab, kube, unique):
    xr = await k.ready(
        kube, await k.apply(kube, await define(kube, unique, config_map(unique, "tone", a="low")))
    )
    await tab.show(xr, "drift")
    await expect(tab.panel).to_contain_text("No drift")

    await k.patch(kube, xr, metadata={"annotations": {"crossplane.io/paused": "true"}})
    await k.condition(kube, xr, "Synced", "False", "paused")
    changed = await k.patch(kube, (await resources_of(kube, xr))["tone"], data={"a": "high"})
    await expect(tab.state).to_have_text("Paused")
    for obj in (changed, xr):
        await tab.show(obj, "drift")
        await expect(tab.section("Not checked")).to_contain_text(f"XApp {unique}: It is paused")
        await expect(tab.panel).not_to_contain_text("No drift")


async def test_the_repair_of_drift_says_who_caused_it(aws_plane, tab, kube, unique):
    queues = {"sailplane.dev/event-queues": f"arn:aws:sqs:{REGION}:123456789012:{unique}-events"}
    given = {"region": REGION, "cidrBlock": "10.0.0.0/16", "tags": {"team": "a"}}
    vpc = resource(
        "VPC.ec2", unique, annotations=SELDOM, spec={"providerConfigRef": {"name": unique}}, **given
    )
    with reporting(aws_plane, unique):
        _, config = await k.apply(kube, *account(unique, unique, annotations=queues))
        vpc = await k.ready(kube, await k.apply(kube, vpc))
        await k.condition(kube, config, "DriftEvents")
        await tab.show(vpc, "changes")
        tags = [{"Key": "team", "Value": "b"}]
        aws_plane.aws("ec2", REGION).create_tags(Resources=[k.external_name(vpc)], Tags=tags)
        repair = tab.panel.get_by_role("listitem").filter(has_text="Its provider updated the resource")
        await expect(repair).to_contain_text("The cloud reported CreateTags by arn:aws:sts::123456789012:")
    await k.delete(kube, vpc)
