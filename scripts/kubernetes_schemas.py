"""Writes src/sailplane/workflows/schemas/kubernetes.json from the OpenAPI documents of the pinned API server.

Run it after changing the version of Kubernetes in programs/pins.py:

    sailplane up --detach --no-controller && eval "$(sailplane env)"
    python scripts/kubernetes_schemas.py
"""

import json
import subprocess

from sailplane.workflows.schemas.kubernetes import FILE

CREDIT = "From the OpenAPI documents of Kubernetes, by The Kubernetes Authors, under the Apache License 2.0."


def get(path: str) -> dict:
    return json.loads(
        subprocess.run(["kubectl", "get", "--raw", path], check=True, capture_output=True).stdout
    )


def without_descriptions(schema: dict) -> dict:
    kept = {key: value for key, value in schema.items() if key != "description"}
    for key in ("items", "additionalProperties"):
        if isinstance(kept.get(key), dict):
            kept[key] = without_descriptions(kept[key])
    if "properties" in kept:
        kept["properties"] = {name: without_descriptions(each) for name, each in kept["properties"].items()}
    return kept


def collect() -> tuple[dict, dict]:
    """The kinds by `apiVersion/Kind`, and the definitions by name. Kinds that a CRD added are left out."""
    kinds, definitions = {}, {}
    for path in get("/openapi/v3")["paths"]:
        is_group_version = path == "api/v1" or (path.startswith("apis/") and path.count("/") == 2)
        if not is_group_version:
            continue
        schemas = get(f"/openapi/v3/{path}")["components"]["schemas"]
        own = {
            name: without_descriptions(each) for name, each in schemas.items() if name.startswith("io.k8s.")
        }
        definitions |= own
        api_version = path.partition("/")[2]
        group, _, version = api_version.rpartition("/")
        for resource in get(f"/{path}")["resources"]:
            wanted = {"group": group, "version": version, "kind": resource["kind"]}
            names = [
                name
                for name, each in own.items()
                if wanted in each.get("x-kubernetes-group-version-kind", ())
            ]
            if names and "/" not in resource["name"]:
                facts = {
                    "definition": names[0],
                    "plural": resource["name"],
                    "namespaced": resource["namespaced"],
                }
                kinds[f"{api_version}/{resource['kind']}"] = facts
    return kinds, definitions


def text() -> str:
    """JSON with one kind or definition on each line, so that a new version gives a readable diff."""

    def lines(entries: dict) -> str:
        compact = (json.dumps({key: entries[key]}, separators=(",", ":"))[1:-1] for key in sorted(entries))
        return "{\n" + ",\n".join(compact) + "\n}"

    kinds, definitions = collect()
    version = get("/version")
    return (
        f'{{"credit":"{CREDIT}",\n"madeBy":"scripts/kubernetes_schemas.py",\n'
        f'"version":"{version["major"]}.{version["minor"]}",\n'
        f'"kinds":{lines(kinds)},\n"definitions":{lines(definitions)}}}\n'
    )


if __name__ == "__main__":
    FILE.write_text(text())
