"""The page shows what is wrong, where it is wrong, and how the resources depend on each other."""

import pytest
from playwright.async_api import expect

from tests.support import objects as k
from tests.support.aws import resource
from tests.support.page_objects import composed, composition, config_map, define, resources_of

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]


async def test_references_are_links_in_both_directions(network, tab, kube, unique):
    made = await resources_of(kube, network)
    name = made["vpc"]["metadata"]["name"]
    outsider = resource("Subnet.ec2", f"{unique}-x", region="eu-west-1", vpcIdRef={"name": name})
    outsider["spec"]["forProvider"]["cidrBlock"] = "10.42.9.0/24"
    await tab.show(network)
    await expect(tab.page.locator("#graph .drawing > svg > path")).to_have_count(10)
    await tab.pick("routing-a")
    await expect(tab.section("Refers to")).to_contain_text("subnetIdsubnet-a SubnetSelected by zone=a")
    await tab.section("Refers to").get_by_role("link", name="subnet-a").click()
    await expect(tab.section("Referred to by").get_by_role("link")).to_contain_text(["routing-a"])

    await k.apply(kube, outsider)
    await tab.section("Refers to").get_by_role("link", name="vpc").click()
    referrers = ["gateway", "route-table", "subnet-a", "subnet-b", f"{unique}-x"]
    await expect(tab.section("Referred to by").get_by_role("link")).to_contain_text(referrers)
    await expect(tab.page.locator("#graph .near")).to_have_count(5)
    await tab.pick(f"{unique}-x")
    await expect(tab.section("Refers to")).to_contain_text(f"{unique} › vpc")  # noqa: RUF001
    await k.delete(kube, outsider)


async def test_a_subnet_outside_its_vpcs_range_fails_its_ready_xr_with_the_field_and_the_range(
    aws_plane, tab, kube, unique
):
    vpc = composed("vpc", resource("VPC.ec2", "", cidrBlock="10.7.0.0/16"))
    xr = await k.ready(kube, await k.apply(kube, await define(kube, unique, vpc)))
    await tab.show(xr)
    await expect(tab.state).to_have_text("Ready")

    sibling = {"matchControllerRef": True}
    subnet = composed("outlier", resource("Subnet.ec2", "", vpcIdSelector=sibling, cidrBlock="10.8.1.0/24"))
    await k.apply(kube, composition(unique, vpc, subnet))
    await expect(tab.state).to_have_text("Failing beneath")
    await expect(tab.selected).to_contain_class("failing")
    await k.condition(kube, xr, "Ready")
    cause = tab.panel.locator(".card.failing")
    await expect(cause.get_by_role("link").first).to_contain_text("outlier")
    await expect(cause.get_by_role("definition").last).to_contain_text("spec.forProvider.cidrBlock")
    await expect(cause.get_by_role("definition").last).to_contain_text("10.7.0.0/16")

    said = tab.section("Conditions").locator(".text").first
    await expect(said).to_contain_text("10.8.1.0/24")
    assert (await said.inner_text()).startswith("Unsynced resources: outlier\noutlier: Subnet outlier: ")
    await k.delete(kube, xr)


async def test_an_xr_fails_with_a_child_that_never_became_ready(aws_plane, tab, kube, unique):
    vpc = composed("vpc", resource("VPC.ec2", "", cidrBlock="10.0.0.0/8")).replace('"True"', '"False"')
    xr = await k.apply(kube, await define(kube, unique, vpc))
    await tab.show(xr)
    await expect(tab.state).to_have_text("Failing beneath")
    await tab.page.get_by_role("link", name="Overview").click()
    await tab.page.get_by_role("button", name="failing").click()
    await tab.search(unique)
    await expect(tab.rows.locator(".name")).to_have_text([unique, "vpc"])
    await k.delete(kube, xr)


async def test_a_secret_a_deleted_xr_and_a_vpc_that_never_existed_each_have_their_own_message(
    aws_plane, tab, kube, unique
):
    secret = composed("login", k.make("v1", "Secret", unique, "default", stringData={"word": "hush-hush"}))
    refused = composed("vpc", resource("VPC.ec2", unique, cidrBlock=["not", "a", "string"]))
    xr = await k.apply(kube, await define(kube, unique, secret, refused, config_map(unique, "fine")))
    await tab.show(xr)
    await tab.pick("login")
    await expect(tab.state).to_have_text("Exists")
    await expect(tab.panel).to_contain_text("Its data is never sent to this page")

    await tab.page.locator("#graph .absent.box").click()
    await expect(tab.state).to_have_text("Not created")
    await expect(tab.panel).to_contain_text(f"XApp {unique} lists it among its resources")
    await expect(tab.panel).to_contain_text("cidrBlock")

    await tab.show(xr)
    await k.delete(kube, xr)
    await expect(tab.state).to_have_text("Deleted")
    await tab.page.reload()
    await expect(tab.panel).to_contain_text("It was deleted")
    await tab.show(resource("VPC.ec2", f"{unique}-never"))
    await expect(tab.state).to_have_text("Not found")
