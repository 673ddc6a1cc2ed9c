"""The `Cloud` for AWS: its owner tags, and the behaviour that the plugin's schema does not tell."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

import msgspec

from sailplane.api.objects import Obj, is_deleting, name_of, uid_of
from sailplane.builtin.providers.aws import hints
from sailplane.builtin.providers.aws.auth.access import Access
from sailplane.builtin.providers.aws.behaviour.connection_keys import connection_details
from sailplane.builtin.providers.aws.behaviour.describer import Describer, addressed_by
from sailplane.builtin.providers.aws.behaviour.equivalence import equivalent_values
from sailplane.builtin.providers.aws.behaviour.normalization import downgrades, normalized
from sailplane.builtin.providers.aws.behaviour.pending import pending
from sailplane.builtin.providers.aws.behaviour.states import unready
from sailplane.builtin.providers.aws.behaviour.table import timeouts
from sailplane.builtin.providers.aws.conventions import ERRORS, IDS
from sailplane.builtin.providers.aws.eks.addons import addon_effects, check_addon
from sailplane.builtin.providers.aws.regions import takes_region
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.builtin.providers.catalog.behaviour.timeouts import with_timeouts, without_timeouts
from sailplane.builtin.providers.catalog.kinds import service_of
from sailplane.clock import parse_timestamp
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Account, Desired, OwnerTagState
from sailplane.terraform.catalog.managed_kind import former_values, refuse_unsupported, unmet_defaults
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.cloud import Cloud, TagSearch
from sailplane.terraform.ids import last_parts
from sailplane.terraform.plugin.throttling import RateLimiter
from sailplane.terraform.plugin.values import Values

UID_TAG = "sailplane-uid"
_KIND_TAG, _NAME_TAG = "crossplane-kind", "crossplane-name"
# Within one account, a connection (such as a VPC peering) and its accepter are one resource with one set of tags. So
# the accepter's object uses its own UID tag, and leaves the other owner tags to the connection's object.
_ACCEPTER_TAG = "sailplane-accepter-uid"
UID_TAGS = (UID_TAG, _ACCEPTER_TAG)

# Fields that are accepted although the plugin has no attribute for them. On a global kind, `region` only chooses the
# partition. `index` is the key by which Crossplane's provider merges a listener's actions.
_WITHOUT_ATTRIBUTE = frozenset({"region", "defaultAction.index"})
_CONSTANTS = {"root_path": "/", "default_bus": "default", "latest": "$LATEST"}
# The services whose search by tag covers every resource. In any other, finding nothing does not prove absence.
_SEARCHABLE = frozenset(
    {"acm", "cloudfront", "cognitoidp", "ec2", "ecs", "efs", "elbv2", "kafka", "kms", "secretsmanager", "sqs"}
)


class AwsCloud(Cloud):
    ids = IDS
    errors = ERRORS
    updates_reset_unsupported = False

    def __init__(
        self, kind: Kind, access: Access, sdk: Sdk, account: str, budget: RateLimiter | None = None
    ) -> None:
        self._kind = kind
        self._access = access
        self._sdk = sdk
        self._account = account
        self._describer = Describer(access, sdk, budget)
        self.addressed_by = addressed_by(kind.row.terraform_type)
        tags = kind.row.fields.get("tags")
        self._has_tags = bool(tags and tags.terraform and tags.settable and tags.collection == "map")
        self._kind_tag = f"{kind.kind}.{kind.group}".lower()
        self._service = service_of(kind)
        self._is_accepter = self._service == "ec2" and kind.row.terraform_type.endswith("_accepter")
        self._uid_tag = _ACCEPTER_TAG if self._is_accepter else UID_TAG
        # A user who redirects only some services to another endpoint does not want the real AWS called for the rest.
        searcher = "ec2" if self._service == "ec2" else "resourcegroupstaggingapi"
        is_reachable = not access.endpoints or not {"", searcher}.isdisjoint(access.endpoints)
        self.finds_duplicates = self._has_tags and self._service in _SEARCHABLE and is_reachable

    async def account(self) -> Account:
        return Account(self._account, self._access.read_only)

    async def template_value(self, name: str) -> str | None:
        if name == "account":
            return self._account or await self._sdk.account(self._access)
        return self._access.partition if name == "partition" else _CONSTANTS.get(name)

    def qualify(self, import_id: str, config: Values) -> str:
        region = config.get("region")
        return f"{import_id}@{region}" if region and takes_region(self._kind) else import_id

    def unsupported(self, desired: Desired) -> Sequence[str]:
        return unmet_defaults(desired.obj, self._kind)

    async def complete_config(self, desired: Desired, config: Values) -> Values:
        obj, kind = desired.obj, self._kind
        if not is_deleting(obj):
            refuse_unsupported(obj, kind, _WITHOUT_ATTRIBUTE)
        config = with_timeouts(timeouts().get(kind.row.terraform_type), former_values(obj, kind) | config)
        if config.get("stack_set_instance_region"):
            # The plugin refuses `region` together with this attribute. `region` still chooses the plugin's region.
            config.pop("region", None)
        if self._has_tags:
            names = {
                _KIND_TAG: self._kind_tag,
                _NAME_TAG: name_of(obj),
                "crossplane-providerconfig": self._access.config.name,
            }
            config["tags"] = {
                **self._access.default_tags,
                **(config.get("tags") or {}),
                **({} if self._is_accepter else names),
                self._uid_tag: uid_of(obj),
            }
        return config

    def normalize(self, config: Values, state: Values) -> Values:
        terraform_type = self._kind.row.terraform_type
        config = normalized(terraform_type, config | equivalent_values(config, state), state)
        config = without_timeouts(timeouts().get(terraform_type), config, state)
        if self._has_tags:
            # The UID tags are never drift: a restore from backup changes the UID, and an adopted resource has none.
            wanted = {key: value for key, value in (config.get("tags") or {}).items() if key not in UID_TAGS}
            config["tags"] = self._tags_to_keep(state.get("tags") or {}) | wanted
        return config

    def downgrades(self, config: Values, state: Values) -> Mapping[str, tuple[object, object]]:
        return downgrades(self._kind.row.terraform_type, config, state)

    def _tags_to_keep(self, tags: Values) -> Values:
        """The tags in AWS that are not drift: the UID tags and, for an accepter, those of the connection's object."""
        if self._is_accepter and tags.get(_KIND_TAG, self._kind_tag) != self._kind_tag:
            return tags
        return {
            key: value
            for key, value in tags.items()
            if key in UID_TAGS or (self._is_accepter and key.startswith("crossplane-"))
        }

    async def pending(self, state: Values) -> Values:
        return await pending(self._kind.row.terraform_type, state, self._describer)

    async def unready(self, state: Values) -> str:
        return await unready(self._kind.row.terraform_type, state, self._describer)

    async def find_tagged(self, desired: Desired, config: Values) -> TagSearch:
        if not self._has_tags:
            return await super().find_tagged(desired, config)
        service, uid = self._service, uid_of(desired.obj)
        try:
            found = await self._sdk.tagged(
                self._access, config.get("region") or "", service, self._uid_tag, uid
            )
        except SailplaneError as error:
            return TagSearch(doubt=f"the search for the tag {self._uid_tag}={uid} failed ({error})")
        hits = [list(dict.fromkeys([each, last_parts(each)])) for each in found]
        blind = f"nothing shows the tag {self._uid_tag}={uid}, but AWS's search may not cover this kind"
        return TagSearch(hits, "" if service in _SEARCHABLE else blind)

    def owner_tag(self, desired: Desired, state: Values) -> OwnerTagState:
        if not self._has_tags:
            return OwnerTagState.UNSUPPORTED
        tags = _tags_in_cloud(state)
        if any(tags.get(key) and tags[key] == uid_of(desired.obj) for key in UID_TAGS):
            return OwnerTagState.OWN
        if (tags.get(_KIND_TAG), tags.get(_NAME_TAG)) == (self._kind_tag, name_of(desired.obj)):
            return OwnerTagState.SAME_NAME
        if tags.keys() & {UID_TAG, _KIND_TAG, _NAME_TAG} and not self._is_accepter:
            return OwnerTagState.OTHER
        return OwnerTagState.MISSING if tags else OwnerTagState.NO_TAGS

    def owner_uid(self, state: Values) -> str:
        return str(_tags_in_cloud(state).get(self._uid_tag) or "")

    async def created_at(self, state: Values) -> datetime | None:
        """A bucket's creation time, which shows whether a bucket that has lost its owner tags is still the same.

        Other kinds need none: only a bucket's tags are written as a whole set, so that an ordinary edit removes ours.
        """
        if self._kind.row.terraform_type == "aws_s3_bucket":
            with suppress(SailplaneError):
                return parse_timestamp(await self._sdk.ask(self._access, "bucket_created", name=state["id"]))
        return None

    def replacing_attributes(self, config: Values, state: Values) -> Sequence[str]:
        """`item` if a DynamoDB item's key changes: the plugin would overwrite the new key and delete the old item."""
        if self._kind.row.terraform_type != "aws_dynamodb_table_item":
            return ()
        keys = [state[name] for name in ("hash_key", "range_key") if state.get(name)]
        with suppress(msgspec.DecodeError):  # The plugin reports invalid JSON.
            old, new = (msgspec.json.decode(each.get("item") or "", type=Obj) for each in (state, config))
            return ["item"] if any(old.get(key) != new.get(key) for key in keys) else []
        return ()

    async def occupant_name(self, config: Values) -> str:
        """The ID of an existing queue, subscription or listener that a create of `config` would just return."""

        async def ask(question: str, **arguments: object) -> str:
            return str(await self._sdk.ask(self._access, question, config.get("region") or "", **arguments))

        match self._kind.row.terraform_type, config:
            case "aws_sqs_queue", {"name": str(name)}:
                return await ask("queue_url", name=name)
            case "aws_sns_topic_subscription", {"topic_arn": topic, "protocol": protocol, "endpoint": to}:
                return await ask("subscription", topic=topic, protocol=protocol, endpoint=to)
            case "aws_lb_listener", {"load_balancer_arn": balancer}:
                return await ask("listener", balancer=balancer, port=config.get("port"))
        return ""

    async def check(self, config: Values) -> None:
        if self._kind.row.terraform_type == "aws_eks_addon":
            await check_addon(config, self._access, self._sdk)

    def connection_details(self, state: Values) -> Mapping[str, bytes]:
        return connection_details(self._kind.row.terraform_type, state)

    def effects(self, config: Values) -> Sequence[Obj]:
        return addon_effects(config) if self._kind.row.terraform_type == "aws_eks_addon" else ()

    def with_hint(self, error: str) -> str:
        hinted = self._access.with_hint(error)
        return hints.with_hint(error, self._access.config) if hinted == error else hinted

    async def cure_for_create(self, error: str, config: Values) -> str:
        if "InvalidSubnet.Range" in error and (block := config.get("cidr_block")):
            with suppress(SailplaneError):
                vpc, region = config["vpc_id"], config.get("region") or ""
                ranges = await self._sdk.ask(self._access, "vpc_ranges", region, vpc=vpc)
                return hints.subnet_cure(block, vpc, ranges)
        return ""


def _tags_in_cloud(state: Values) -> Values:
    """The tags that AWS reported, from `tags_all`. After a read, `tags` may merely echo the manifest's."""
    tags = state.get("tags_all", state.get("tags"))
    return tags if isinstance(tags, dict) else {}
