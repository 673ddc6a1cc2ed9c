"""`sailplane plan`, as programs read it."""

import asyncio
import json


async def planned(plane, *objects, flags=(), code=0):
    text = "\n---\n".join(map(json.dumps, objects))
    done = await asyncio.to_thread(
        plane.sailplane, "plan", "-f", "-", "-o", "json", *flags, stdin=text, check=False
    )
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


def actions(plan):
    return sorted((each["kind"], each["action"]) for each in plan["changes"] if each["action"] != "none")


def fields(change, key="fields"):
    return {
        each["path"].removeprefix("spec.forProvider."): (each["before"], each["after"])
        for each in change[key]
    }


def change_of(plan, kind):
    (found,) = (each for each in plan["changes"] if each["kind"] == kind)
    return found
