"""The role and the token scopes that GitLab has added since the pinned plugin was released.

The plugin passes any scope on to GitLab, and only its validation refuses the newer ones. A role that it does not know
it would send as 0 and read as "", so those requests are made here. The state keeps the plugin's shape, and uses the
word that newer plugins use.
"""

from dataclasses import replace

from sailplane.api.objects import Obj, dig
from sailplane.builtin.providers.json_http import Service, segment
from sailplane.errors import SailplaneError
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.values import Diagnostic, PluginError, ResourcePlan, State, Values

NEWER_LEVELS = {"planner": 15}

_OF_ANY_TOKEN = {"read_virtual_registry", "write_virtual_registry"}
_OF_ACCESS_TOKENS = _OF_ANY_TOKEN | {
    "ai_features",
    "k8s_proxy",
    "manage_runner",
    "read_observability",
    "self_rotate",
    "write_observability",
}


class GitlabPlugin(Plugin):
    def __init__(self, plugin: Plugin, api: Service) -> None:
        vars(self).update(vars(plugin))
        self._api = api

    async def validate(self, type_name: str, config: Values) -> list[Diagnostic]:
        """Have the plugin check the configuration with an older value in place of each newer one."""
        newer = _OF_ANY_TOKEN if type_name == "gitlab_deploy_token" else _OF_ACCESS_TOKENS
        stand_ins: Values = {"access_level": "guest"} if _has_newer_level(config) else {}
        if isinstance(scopes := config.get("scopes"), list):
            stand_ins["scopes"] = ["read_registry" if str(each) in newer else each for each in scopes]
        also: dict[cty.Path, str] = {
            ("scopes",): ", ".join(sorted(newer)),
            ("access_level",): ", ".join(NEWER_LEVELS),
        }
        return [
            replace(each, detail=f"{each.detail} also allowed are {also[each.path]}")
            if each.path in also
            else each
            for each in await super().validate(type_name, config | stand_ins)
        ]

    async def read(self, type_name: str, state: State) -> State | None:
        found = await super().read(type_name, state)
        if not (found and found.values.get("access_level") == ""):
            return found
        owner, _, own = found.values["id"].rpartition(":")
        number = (await self._ask("GET", f"{_collection(type_name, owner)}/{segment(own)}")).get(
            "access_level"
        )
        word = next((word for word, level in NEWER_LEVELS.items() if level == number), "")
        return replace(found, values=found.values | {"access_level": word})

    async def apply(self, type_name: str, plan: ResourcePlan) -> State:
        values, is_member = plan.planned.values, type_name.endswith("_membership")
        # Nothing of a token can be changed in place, which the plugin's own apply reports.
        if not _has_newer_level(values) or (plan.prior and (plan.requires_replace or not is_member)):
            return await super().apply(type_name, plan)
        owner = values.get("project") or values.get("group") or values["group_id"]
        path = _collection(type_name, owner)
        body: Obj = {"access_level": NEWER_LEVELS[values["access_level"]]}
        if plan.prior:
            # An empty date removes the membership's expiry.
            await self._ask(
                "PUT", f"{path}/{values['user_id']}", body | {"expires_at": values["expires_at"] or ""}
            )
            return plan.planned
        given = ("user_id", "expires_at") if is_member else ("name", "scopes", "expires_at")
        body |= {name: values[name] for name in given if values[name] not in (None, "", cty.UNKNOWN)}
        made = await self._ask("POST", path, body)
        computed = {name: made.get(name) for name, value in values.items() if value is cty.UNKNOWN}
        return replace(plan.planned, values=values | computed | {"id": f"{owner}:{made['id']}"})

    async def _ask(self, method: str, path: str, body: Obj | None = None) -> Obj:
        """An error is worded as the plugin's are, since its text decides whether a create may have happened."""
        try:
            answer = await self._api.ask(method, path, body)
        except SailplaneError as error:
            raise PluginError([Diagnostic(str(error))]) from None
        if answer.status >= 300 or dig(answer.body, "id") is None:
            raise PluginError(
                [Diagnostic(f"{method} {path}: {answer.status}", self._api.error_message(answer))]
            )
        return dict(answer.body)


def _has_newer_level(values: Values) -> bool:
    return str(values.get("access_level")) in NEWER_LEVELS


def _collection(type_name: str, owner: str) -> str:
    _, scope, what = type_name.split("_", 2)
    return f"/{scope}s/{segment(owner)}/{'members' if what == 'membership' else 'access_tokens'}"
