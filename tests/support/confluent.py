"""The topics of Confluent's REST API, version 3, as its documentation describes them."""

import base64

CLUSTER, KEY, SECRET = "lkc-test", "key", "confluent-secret"


class Confluent:
    def __init__(self):
        self.topics = {}

    def __call__(self, call):
        if (
            call.headers.get("Authorization")
            != "Basic " + base64.b64encode(f"{KEY}:{SECRET}".encode()).decode()
        ):
            return 401, {"error_code": 401, "message": "Unauthorized"}
        cluster, _, *rest = call.path[3:]
        if cluster != CLUSTER:
            return 404, {"error_code": 404, "message": f"Cluster {cluster} cannot be found."}
        if not rest:
            if (name := call.body["topic_name"]) in self.topics:
                return 400, {"error_code": 40002, "message": f"Topic '{name}' already exists."}
            config = {each["name"]: each["value"] for each in call.body["configs"]}
            self.topics[name] = {"partitions_count": call.body["partitions_count"], "config": config}
            return 201, {"topic_name": name}
        if (topic := self.topics.get(rest[0])) is None:
            return 404, {"error_code": 40403, "message": "This server does not host this topic-partition."}
        match call.method, rest[1:]:
            case "GET", ["configs"]:
                own = [
                    {"name": name, "value": value, "source": "DYNAMIC_TOPIC_CONFIG"}
                    for name, value in topic["config"].items()
                ]
                return 200, {"data": [{"name": "segment.ms", "value": "1", "source": "DEFAULT_CONFIG"}, *own]}
            case "POST", ["configs:alter"]:
                topic["config"] |= {each["name"]: each.get("value") for each in call.body["data"]}
                topic["config"] = {
                    name: value for name, value in topic["config"].items() if value is not None
                }
                return 204, None
            case "DELETE", []:
                del self.topics[rest[0]]
                return 204, None
            case "PATCH", []:
                topic["partitions_count"] = call.body["partitions_count"]
        return 200, {"topic_name": rest[0], "partitions_count": topic["partitions_count"]}
