"""A small kind with one attribute of each sort, for tests of the bridge's pure parts."""

from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin.schema import Attribute, Block, Nested

DISK = Block(
    {
        "size_gb": Attribute("number", required=True),
        "disk_id": Attribute("string", computed=True),
        "unlock_key": Attribute("string", optional=True, sensitive=True),
    }
)
BLOCK = Block(
    {
        "id": Attribute("string", optional=True, computed=True),
        "cidr_block": Attribute("string", required=True),
        "zone": Attribute("string", optional=True, computed=True),
        "force_destroy": Attribute("bool", optional=True),
        "log_types": Attribute(["set", "string"], optional=True),
        "tags": Attribute(["map", "string"], optional=True),
        "admin_password": Attribute("string", optional=True, sensitive=True),
    },
    {"root_disk": Nested(DISK, "list", max_items=1), "extra_disk": Nested(DISK, "set")},
)

DISK_FIELDS = {
    "sizeGb": Field("size_gb", "number"),
    "diskId": Field("disk_id", "string", settable=False),
    "unlockKeySecretRef": Field("unlock_key", "string", secret=True),
}
FIELDS = {
    "id": Field("id", "string", settable=False),
    "cidrBlock": Field("cidr_block", "string"),
    "zone": Field("zone", "string"),
    "forceDestroy": Field("force_destroy", "boolean"),
    "logTypes": Field("log_types", "string", "list"),
    "tags": Field("tags", "string", "map"),
    "adminPasswordSecretRef": Field("admin_password", "string", secret=True),
    "rootDisk": Field("root_disk", "object", fields=DISK_FIELDS),
    "extraDisk": Field("extra_disk", "object", "list", fields=DISK_FIELDS),
}

STATE = {
    "id": "srv-1",
    "cidr_block": "10.0.0.0/16",
    "zone": "a",
    "force_destroy": False,
    "log_types": ["audit", "error"],
    "tags": {"team": "db"},
    "admin_password": "hunter2",
    "root_disk": [{"size_gb": 8, "disk_id": "d-0", "unlock_key": "sesame"}],
    "extra_disk": [
        {"size_gb": 1, "disk_id": "d-1", "unlock_key": None},
        {"size_gb": 2, "disk_id": "d-2", "unlock_key": None},
    ],
}
