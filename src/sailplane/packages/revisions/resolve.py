"""Resolves a package to its origin (built in, an endpoint or an image digest), and validates it.

The checks run before a revision is created, so a bad version does not disturb the one that is running.
"""

from dataclasses import dataclass, field

from sailplane.api.errors import Forbidden, Invalid, KindNotServed
from sailplane.api.models.core import CORE_KINDS
from sailplane.api.objects import CRD, GVK, Obj, annotations_of, dig, is_deleting, name_of
from sailplane.api.packages import (
    BUILTIN,
    ENDPOINT,
    FAMILY_LABEL,
    IMAGE,
    RUNTIME,
    SOURCE,
    Dependency,
    Origin,
    active_among,
    builtin_image,
    image_of,
    origin_of,
)
from sailplane.api.writes import Apply
from sailplane.builtin import entry_points
from sailplane.builtin.table import FAMILIES, Builtins, provider_package_for, was_pulled
from sailplane.engine.contract import ReconcileContext
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme, parse_package
from sailplane.formats.versions import parse_range, parse_version
from sailplane.oci.xpkg import Contents, Meta, is_definition
from sailplane.packages import objects
from sailplane.packages.crds.sources import crd_of
from sailplane.packages.owners import require_no_other_owner
from sailplane.packages.pull import ImageSource, Puller
from sailplane.packages.settings import PackageSettings
from sailplane.packages.switching.members import read_members
from sailplane.packages.types import FUNCTIONS, MANAGER, PROVIDERS, PackageType, identity_of, is_dependency

COMPATIBLE_WITH = ("v1.20.11", "v2.3.4", "v2.4.3")
_MAX_LABEL = 63
_CHOICES = {
    "revisionActivationPolicy": ("Automatic", "Manual"),
    "packagePullPolicy": ("IfNotPresent", "Always", "Never"),
}


@dataclass(frozen=True, slots=True)
class ResolvedPackage:
    origin: Origin
    source: ImageSource
    labels: dict[str, str] = field(default_factory=dict)


def validation_error(package: Obj) -> str:
    try:
        parse_package(image_of(package))
    except SailplaneError as error:
        return f"spec.package: {error}"
    for name, choices in _CHOICES.items():
        if dig(package, "spec", name) not in (None, *choices):
            return f"spec.{name} must be {' or '.join(choices)}."
    if len(name_of(package)) > _MAX_LABEL:
        return f"metadata.name labels the revisions, so it must have at most {_MAX_LABEL} characters."
    if annotations_of(package).get(RUNTIME) not in (None, IMAGE, BUILTIN):
        return f"The annotation {RUNTIME} must be `{IMAGE}` or `{BUILTIN}`, or be left out."
    if RUNTIME in annotations_of(package) and has_scheme(image_of(package)):
        return f"spec.package is no image. Remove the annotation {RUNTIME}."
    return ""


def builtin_name(type_: PackageType, image: str, source: ImageSource, settings: PackageSettings) -> str:
    """Whichever of `image` and its rewrite by an ImageConfig names a built-in package, or "" if neither does."""
    names = (image, source.config.resolved) if settings.builtins else ()
    return next(filter(type_.is_builtin, names), "")


class OriginResolver:
    def __init__(self, puller: Puller, builtins: Builtins, settings: PackageSettings) -> None:
        self._builtins = builtins
        self._puller = puller
        self._settings = settings

    async def resolve(
        self, type_: PackageType, package: Obj, revisions: list[Obj], runtime: str, ctx: ReconcileContext
    ) -> ResolvedPackage:
        """`runtime` is what the package's family runs from, or "" if each package chooses for itself."""
        image, annotations = image_of(package), annotations_of(package)
        source = await self._puller.source(image, package["spec"], ctx)
        resolved = source.config.resolved
        if has_scheme(resolved):
            await self.check_address(type_, resolved, ctx)
            return ResolvedPackage(Origin(resolved, resolved), source)
        if type_ is FUNCTIONS and (annotations.get(ENDPOINT) or annotations.get(SOURCE)):
            return ResolvedPackage(Origin(resolved), source)
        wish = runtime or annotations.get(RUNTIME)
        builtin = builtin_name(type_, image, source, self._settings)
        if type_ is FUNCTIONS and not wish and was_pulled(builtin) and (active := active_among(revisions)):
            # The built-in function could compose something else, and what is no longer composed is deleted.
            wish = BUILTIN if builtin_image(active) else IMAGE
        if builtin and wish != IMAGE:
            return _builtin(builtin, image, source)
        if wish == BUILTIN:
            raise SailplaneError(f"{image} is not built in here. Remove the annotation {RUNTIME}.")
        await _require_only_one(type_, package, ctx)
        try:
            async with ctx.long_call():
                return await self._pulled(type_, package, source, revisions, ctx)
        except SailplaneError as error:
            hint = (
                f" Its family runs from its images, until you annotate a Provider of it {RUNTIME}: {BUILTIN}."
            )
            problem = f"Cannot install {resolved}: {str(error).rstrip('.')}."
            raise SailplaneError(problem + (hint if builtin and runtime else "")) from None

    async def check_address(self, type_: PackageType, address: str, ctx: ReconcileContext) -> None:
        try:
            if not type_.is_builtin(address):
                raise SailplaneError(f"a {type_.gvk.kind} cannot have an address of this form")
            if type_ is PROVIDERS and (package := provider_package_for(address)):
                async with ctx.long_call():
                    await self._builtins.provider(package.family).prepare()
            else:
                entry_points.function(address)
        except SailplaneError as error:
            raise SailplaneError(f"Cannot install {address}: {str(error).rstrip('.')}.") from None

    async def _pulled(
        self,
        type_: PackageType,
        package: Obj,
        source: ImageSource,
        revisions: list[Obj],
        ctx: ReconcileContext,
    ) -> ResolvedPackage:
        resolved = source.config.resolved
        known = [origin for origin in map(origin_of, revisions) if origin and origin.digest]
        current = next((r for r in revisions if name_of(r) == dig(package, "status", "currentRevision")), {})
        last = origin_of(current)
        is_current = last and last.resolved == resolved and source.policy != "Always"
        digest = (last and is_current and last.digest) or await self._puller.digest(source, ctx)
        earlier = next((origin.verified for origin in known if origin.digest == digest), "")
        verified = await self._puller.verify(source, digest, earlier, ctx)
        contents = await self._puller.contents(source, digest, ctx)
        _check_meta(type_, package, contents.meta)
        active = active_among(revisions)
        if active is None and not builtin_name(type_, image_of(package), source, self._settings):
            await _require_pulled_family(contents.meta, ctx)
        running = origin_of(active or {})
        if running is None or running.digest != digest:
            await _check_objects(type_, package, contents, ctx, dry_run=active is not None)
        dependencies = tuple(contents.meta.dependencies)
        origin = Origin(resolved, digest=digest, verified=verified, dependencies=dependencies)
        labels = {key: value for key, value in contents.meta.labels.items() if key == FAMILY_LABEL}
        return ResolvedPackage(origin, source, labels)


def _builtin(builtin: str, image: str, source: ImageSource) -> ResolvedPackage:
    """Resolve a built-in package. A service package depends on its family's main one, for the ProviderConfig."""
    package, parsed, dependencies = provider_package_for(builtin), parse_package(image), []
    if package and package.is_service:
        organization = parsed.repository.rpartition("/")[0]
        family = parsed._replace(repository=f"{organization}/{package.family.package}")
        dependencies.append(Dependency(PROVIDERS.gvk.kind, family.name, _as_range(parsed.tag)))
    origin = Origin(source.config.resolved, builtin, dependencies=tuple(dependencies))
    return ResolvedPackage(origin, source, {FAMILY_LABEL: package.family.package} if package else {})


def _as_range(tag: str) -> str:
    try:
        parse_range(tag)
    except SailplaneError:
        return "*"
    return tag


async def _require_only_one(type_: PackageType, package: Obj, ctx: ReconcileContext) -> None:
    """Raise if an older object, or a user's own, installs the same package. Functions may repeat under other names."""

    def precedence(each: Obj) -> tuple[bool, str, str]:
        return is_dependency(each), each["metadata"]["creationTimestamp"], name_of(each)

    identity = identity_of(image_of(package))
    for other in await ctx.select(type_.gvk) if type_ is not FUNCTIONS else ():
        is_same = identity_of(image_of(other)) == identity and not is_deleting(other)
        if is_same and precedence(other) < precedence(package):
            raise SailplaneError(
                f"The {type_.gvk.kind}s {name_of(other)} and {name_of(package)} are both {identity}. "
                f"Delete one of the two; until then {name_of(other)} counts."
            )


async def _require_pulled_family(meta: Meta, ctx: ReconcileContext) -> None:
    """Raise for a copy of an image, under an unknown name, whose family is built in here."""
    named = meta.labels.get(FAMILY_LABEL)
    if family := next((each for each in FAMILIES if each.keeps_images and each.package == named), None):
        runtimes = {each.runs_from for each in await read_members(family, ctx)}
        if BUILTIN in runtimes and IMAGE not in runtimes:
            raise SailplaneError(
                f"it belongs to {named}, which is built in here. Name upstream's image, or annotate that "
                f"Provider {RUNTIME}: {IMAGE}"
            )


def _check_meta(type_: PackageType, package: Obj, meta: Meta) -> None:
    if meta.kind != type_.gvk.kind:
        raise SailplaneError(f"it is a {meta.kind}. Install it with an object of that kind")
    if dig(package, "spec", "ignoreCrossplaneConstraints") or not meta.crossplane:
        return
    if not any(parse_range(meta.crossplane).allows(parse_version(each)) for each in COMPATIBLE_WITH):
        raise SailplaneError(
            f"it asks for Crossplane {meta.crossplane}, and this stands for {', '.join(COMPATIBLE_WITH)}. "
            "To try it all the same, set spec.ignoreCrossplaneConstraints"
        )


async def _check_objects(
    type_: PackageType, package: Obj, contents: Contents, ctx: ReconcileContext, *, dry_run: bool
) -> None:
    for packed in contents.objects:
        gvk, name = GVK.of(packed.summary), name_of(packed.summary)
        if is_definition(packed.summary):
            gvk = CRD
            if name in (f"{kind.plural}.{kind.gvk.group}" for kind in CORE_KINDS):
                raise SailplaneError(f"it holds the CRD {name}, which is the control plane's own")
        elif type_ is PROVIDERS:
            continue  # A Provider's webhook configurations are renamed after it, so they cannot collide.
        try:
            found = await ctx.get(gvk, name)
            if found and type_ is not FUNCTIONS:
                await require_no_other_owner(found, package, ctx)
            if dry_run and (found or gvk != CRD):
                await ctx.perform(Apply(await _for_dry_run(packed.whole(), ctx), MANAGER, dry_run=True))
        except (Forbidden, Invalid, KindNotServed) as error:
            raise SailplaneError(f"its {gvk.kind} {name} is refused: {error}") from None


async def _for_dry_run(obj: Obj, ctx: ReconcileContext) -> Obj:
    if is_definition(obj):
        obj = crd_of(obj)
        obj["spec"].pop("conversion", None)  # The webhook's address is not known yet.
    return await objects.cleaned(obj, ctx)
