"""The cloud's side: the proxy's conduct, its record of what took effect, and what the emulator really holds."""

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
        """The tag Name, by ID."""
        self.writes = []
        """Of each that was sent: when, the action, and the name of its resource."""
        self.deletions = []
        """Of each that took effect: when, the ID, and the name."""
        self.read_at = {}

    async def answer(self, call):
        is_json = "X-Amz-Target" in call.request.headers
        fields = json.loads(call.body) if is_json else dict(parse_qsl(call.body.decode()))
        action = call.request.headers["X-Amz-Target"].rpartition(".")[2] if is_json else fields["Action"]
        subject = fields.get("Name") or fields.get("ResourceId") or next(iter(ID.findall(call.text)), "")
        tagged = next(
            (
                fields[key[:-3] + "Value"]
                for key, value in fields.items()
                if value == "Name" and key.endswith(".Key")
            ),
            "",
        )
        name = tagged or self.names.get(subject, subject)
        is_write = not action.startswith(("Describe", "Get", "List"))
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
            if answer.status == 200 and action in ("DeleteVpc", "DeleteSubnet", "DeleteParameter"):
                self.deletions.append((time.monotonic(), subject, name))
            return answer

        fault, extent = self.weather.draw("aws write" if is_write else "aws read", action, name)
        refuse = _json_refusal if is_json else xml_refusal
        # A call that has left the plugin arrives, even if the plugin is killed meanwhile.
        return await asyncio.shield(
            suffer(fault, extent, call.request, forward, lambda how: refuse(how, fields))
        )


def _json_refusal(extent, fields):
    """Like some of AWS's messages, it quotes what it was sent."""
    status, code = (400, "ValidationException") if extent < 0.5 else (500, "InternalServerError")
    return web.json_response({"__type": code, "message": f"cannot take {fields.get('Value')}"}, status=status)


def xml_refusal(extent, _):
    status, code = ((403, "UnauthorizedOperation"), (503, "RequestLimitExceeded"), (500, "InternalError"))[
        int(extent * 3)
    ]
    error = f"<Error><Code>{code}</Code><Message>the proxy says so</Message></Error>"
    return web.Response(status=status, text=f"<Response><Errors>{error}</Errors></Response>")


class Account:
    """Goes round the proxy. It blocks."""

    def __init__(self, plane):
        self._ec2, self._ssm = plane.aws("ec2"), plane.aws("ssm")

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
        return found

    def delete(self, resource_id):
        with suppress(ClientError):  # It has gone, or still holds something.
            if resource_id.startswith("vpc-"):
                self._ec2.delete_vpc(VpcId=resource_id)
            elif resource_id.startswith("subnet-"):
                self._ec2.delete_subnet(SubnetId=resource_id)
            else:
                self._ssm.delete_parameter(Name=resource_id)


def _tags(listed):
    return {tag["Key"]: tag["Value"] for tag in listed or ()}
