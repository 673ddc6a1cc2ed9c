"""The cloud's side: the faults that the proxy injects, its record of writes, and what the emulator really holds."""

import asyncio
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from aiohttp import web
from botocore.exceptions import ClientError

from tests.faults.weather import Weather, suffer

ID = re.compile(r"\b(?:vpc|subnet)-[0-9a-f]{8,}")
_DELETIONS = ("DeleteVpc", "DeleteSubnet", "DeleteParameter", "DeleteLogGroup")


@dataclass(frozen=True)
class Resource:
    id: str
    tags: dict
    parent: str = ""
    value: str = ""

    @property
    def name(self):
        return self.tags.get("Name", "")

    @property
    def uid(self):
        return self.tags.get("sailplane-uid", "")


class CloudProxy:
    def __init__(self):
        self.weather = Weather()
        self.names = {}
        """Each resource's `Name` tag, by ID."""
        self.writes = []
        """(time, action, resource name) for each write that was sent."""
        self.deletions = []
        """(time, ID, name) for each deletion that took effect."""
        self.read_at = {}
        self.hidden = {}
        """By VPC ID, the time until which reads answer that the VPC does not exist."""

    async def answer(self, call):
        is_json = "X-Amz-Target" in call.request.headers
        action, fields = _parsed(call, is_json)
        subject = _subject(call, fields)
        name = _name_tag(fields) or self.names.get(subject, subject)
        is_write = not action.startswith(("Describe", "Get", "List", "GET", "HEAD"))
        if is_write:
            self.writes.append((time.monotonic(), action, name))
        else:
            self.read_at[name] = time.monotonic()

        async def forward():
            answer = await call.forward()
            if answer.status == 200 and action in ("CreateVpc", "CreateSubnet"):
                made = (
                    each for each in ID.findall(answer.body.decode()) if each.startswith(action[6:].lower())
                )
                self.names[next(made)] = name
            if answer.status == 200 and action == "CreateLogGroup":
                self.names[subject] = name
            if answer.status == 200 and action in _DELETIONS:
                self.deletions.append((time.monotonic(), subject, name))
            return answer

        if not is_write and self.hidden.get(subject, 0) > time.monotonic():
            return _not_found(subject)
        fault, extent = self.weather.draw("aws write" if is_write else "aws read", action, name)
        refuse = _json_refusal if is_json else xml_refusal
        # A call that has left the plugin arrives, even if the plugin is killed meanwhile.
        return await asyncio.shield(
            suffer(fault, extent, call.request, forward, lambda how: refuse(how, fields))
        )


def _parsed(call, is_json):
    if is_json:
        return call.request.headers["X-Amz-Target"].rpartition(".")[2], json.loads(call.body)
    fields = dict(parse_qsl(call.body.decode(errors="replace")))
    return fields.get("Action", call.request.method), fields


def _subject(call, fields):
    keys = ("Name", "ResourceId", "logGroupName", "logGroupNamePrefix", "resourceArn")
    named = next(filter(None, map(fields.get, keys)), "").rpartition(":log-group:")[2]
    return named or next(iter(ID.findall(call.text)), "")


def _name_tag(fields):
    listed = (
        fields[key[:-3] + "Value"]
        for key, value in fields.items()
        if value == "Name" and key.endswith(".Key")
    )
    return next(listed, "") or fields.get("tags", {}).get("Name", "")


def _not_found(vpc_id):
    error = f"<Error><Code>InvalidVpcID.NotFound</Code><Message>{vpc_id} does not exist</Message></Error>"
    return web.Response(status=400, text=f"<Response><Errors>{error}</Errors></Response>")


def _json_refusal(extent, fields):
    """An error response that quotes the value it was sent, as some of AWS's do."""
    status, code = (400, "ValidationException") if extent < 0.5 else (500, "InternalServerError")
    return web.json_response({"__type": code, "message": f"cannot take {fields.get('Value')}"}, status=status)


def xml_refusal(extent, _):
    status, code = ((403, "UnauthorizedOperation"), (503, "RequestLimitExceeded"), (500, "InternalError"))[
        int(extent * 3)
    ]
    error = f"<Error><Code>{code}</Code><Message>the proxy says so</Message></Error>"
    return web.Response(status=status, text=f"<Response><Errors>{error}</Errors></Response>")


class Account:
    """Direct access to the emulated account, bypassing the proxy. Its methods block."""

    def __init__(self, plane):
        self._ec2, self._ssm, self._logs = plane.aws("ec2"), plane.aws("ssm"), plane.aws("logs")

    def resources(self):
        ec2 = self._ec2
        found = [
            Resource(each["SubnetId"], _tags(each.get("Tags")), each["VpcId"])
            for each in ec2.describe_subnets()["Subnets"]
            if not each["DefaultForAz"]
        ]
        found += [
            Resource(each["VpcId"], _tags(each.get("Tags")))
            for each in ec2.describe_vpcs()["Vpcs"]
            if not each["IsDefault"]
        ]
        pages = self._ssm.get_paginator("get_parameters_by_path").paginate(Path="/", WithDecryption=True)
        for each in pages.build_full_result()["Parameters"]:
            with suppress(ClientError):  # It has just gone.
                tags = self._ssm.list_tags_for_resource(ResourceType="Parameter", ResourceId=each["Name"])
                found.append(Resource(each["Name"], _tags(tags["TagList"]), value=each["Value"]))
        for each in (
            self._logs.get_paginator("describe_log_groups").paginate().build_full_result()["logGroups"]
        ):
            with suppress(ClientError):
                tags = self._logs.list_tags_log_group(logGroupName=each["logGroupName"]).get("tags", {})
                found.append(Resource(each["logGroupName"], tags))
        return found

    def plant(self, group, tags):
        """Create a log group with data, as someone other than Sailplane would."""
        self._logs.create_log_group(logGroupName=group, **({"tags": tags} if tags else {}))
        self.fill(group)

    def fill(self, group):
        """Put data into a log group. False if the group does not exist."""
        with suppress(ClientError):
            self._logs.create_log_stream(logGroupName=group, logStreamName="data")
        return self.has_data(group)

    def has_data(self, group):
        with suppress(ClientError):
            return bool(self._logs.describe_log_streams(logGroupName=group)["logStreams"])
        return False

    def delete(self, resource_id):
        with suppress(ClientError):  # It has gone, or still holds something.
            if resource_id.startswith("vpc-"):
                self._ec2.delete_vpc(VpcId=resource_id)
            elif resource_id.startswith("subnet-"):
                self._ec2.delete_subnet(SubnetId=resource_id)
            elif resource_id.endswith("-word"):
                self._ssm.delete_parameter(Name=resource_id)
            else:
                self._logs.delete_log_group(logGroupName=resource_id)


def _tags(listed):
    return {tag["Key"]: tag["Value"] for tag in listed or ()}
