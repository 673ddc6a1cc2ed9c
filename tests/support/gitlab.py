"""A GitLab that follows the REST API's documentation, for the calls that provider-gitlab's kinds make."""

from itertools import count

from sailplane import clock

TOKEN = "glpat-for-tests-only"
_LONGEST_PAGE = 3
_NOT_FOUND = 404, {"message": "404 Not Found"}
_DEFAULTS = {
    "projects": {
        "visibility": "private",
        "merge_method": "merge",
        "default_branch": "",
        "import_status": "none",
        "topics": [],
    },
    "groups": {"visibility": "private", "parent_id": None},
    "variables": {"variable_type": "env_var", "environment_scope": "*"},
    "access_tokens": {"access_level": 40, "active": True, "revoked": False, "user_id": 900},
    "deploy_tokens": {"username": "gitlab+deploy-token", "revoked": False},
}


class Gitlab:
    def __init__(self):
        self.tables = {("users",): [{"id": 7, "username": "robot"}]}
        self.writes, self.bodies = [], []
        self._ids = count(100)

    def __call__(self, call):
        if TOKEN not in (
            call.headers.get("Authorization", "").removeprefix("Bearer "),
            call.headers.get("Private-Token"),
        ):
            return 401, {"message": "401 Unauthorized"}
        path = call.path[2:]
        if call.method not in ("GET", "HEAD"):
            self.writes.append((call.method, "/".join(path)))
            self.bodies += [dict(call.body)] if call.method in ("POST", "PUT") else []
        if path in (["version"], ["metadata"]):
            return 200, {"version": "16.4.0"}
        if path == ["user"]:
            return 200, self.tables["users",][0]
        if call.body and call.body.get("expires_at") == "":
            call.body["expires_at"] = None
        if len(path) > 2:
            if not (owner := self._find((path[0],), path[1])):
                return _NOT_FOUND
            path[1] = str(owner["id"])
        if path[2:] == ["push_rule"] or not path:
            return _NOT_FOUND
        if len(path) % 2:
            return (
                self._create(tuple(path), call.body)
                if call.method == "POST"
                else self._list(tuple(path), call.query)
            )
        if not (found := self._find(tuple(path[:-1]), path[-1], call.query.get("filter[environment_scope]"))):
            return _NOT_FOUND
        if call.method == "DELETE":
            self.tables[tuple(path[:-1])].remove(found)
            return (202, {"message": "202 Accepted"}) if len(path) == 2 else (204, None)
        found |= {key: value for key, value in (call.body or {}).items() if key != "filter"}
        return 200, _public(found)

    def _find(self, table, key, scope=None):
        for each in self.tables.get(table, ()):
            names = (str(each["id"]), each.get("key"), each.get("full_path"), each.get("path_with_namespace"))
            if key in names and scope in (None, each.get("environment_scope")):
                return each
        return None

    def _list(self, table, query):
        found = [
            _public(each)
            for each in self.tables.get(table, ())
            if query.get("search", "") in each.get("path", "")
            and query.get("username") in (None, each.get("username"))
        ]
        page, size = int(query.get("page") or 1), min(int(query.get("per_page") or 20), _LONGEST_PAGE)
        following = page + 1 if page * size < len(found) else ""
        return (
            200,
            found[(page - 1) * size : page * size],
            {"X-Page": page, "X-Next-Page": following, "X-Total": len(found)},
        )

    def _create(self, table, body):
        new = {
            "id": next(self._ids),
            "created_at": clock.timestamp(clock.now()),
            **_DEFAULTS.get(table[-1], {}),
            **body,
        }
        rows = self.tables.setdefault(table, [])
        if len(table) == 1:
            parent_id = new.get("namespace_id") or new.get("parent_id")
            parent = next(
                (each for each in self.tables.get(("groups",), ()) if each["id"] == parent_id), None
            )
            home = parent["full_path"] if parent else "robot" if table == ("projects",) else ""
            new.setdefault("path", new["name"].lower())
            full = f"{home}/{new['path']}".lstrip("/")
            if any(each["full_path"] == full for each in rows):
                return 400, {"message": {"path": ["has already been taken"]}}
            new |= {"full_path": full, "path_with_namespace": full, "runners_token": f"runners-{new['id']}"}
            new["namespace"] = {"id": parent_id or 1, "full_path": home}
        else:
            new[f"{table[0][:-1]}_id"] = int(table[1])
        if table[-1] == "members":
            new["id"] = int(new.pop("user_id"))
        if table[-1].endswith("_tokens"):
            new["token"] = f"shown-once-{new['id']}"
        rows.append(new)
        return 201, new if table[-1].endswith("_tokens") else _public(new)


def _public(row):
    return {key: value for key, value in row.items() if key != "token"}
