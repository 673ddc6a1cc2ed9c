"""Checks every object in the given files against the built-in kinds and those that the files define."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sailplane.api.kinds import FUNCTION, IMAGE_CONFIG
from sailplane.api.objects import Obj, name_of
from sailplane.api.packages import image_of
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.images import dns_label, parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.oci.xpkg import META_GROUP
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.schemas.catalog import crds_from
from sailplane.workflows.schemas.checking import problems_in
from sailplane.workflows.validate.editor_schemas import write_schemas
from sailplane.workflows.validate.findings import Finding, finding_of, found_in
from sailplane.workflows.validate.known_kinds import KnownKinds, open_known_kinds
from sailplane.workflows.validate.objects import ObjectCheck, missing_spec
from sailplane.workflows.validate.other_tools import PLACEHOLDER
from sailplane.workflows.validate.projects import ProjectCheck
from sailplane.workflows.validate.report import Report, Verdict, summed_up
from sailplane.workflows.validate.steps import Callees
from sailplane.workflows.validate.survey import Found, Survey, real_path
from sailplane.workflows.validate.variants import Variants

_DEFINING_GROUPS = ("pkg.crossplane.io", "apiextensions.crossplane.io", "apiextensions.k8s.io")


@dataclass(frozen=True, slots=True)
class ValidateSettings:
    registries: RegistrySettings = field(default_factory=RegistrySettings)
    pulls: bool = False
    needs_schemas: bool = False
    schema_folder: Path | None = None
    runs_plugins: bool = False
    say: Callable[[str], None] = lambda _: None
    """Is told of each download."""


async def validate(extensions: Sequence[str], resources: Sequence[str], settings: ValidateSettings) -> Report:
    survey = Survey()
    given = {path: survey.read(path) for path in dict.fromkeys([*resources, *extensions])}
    checked = _distinct([each for path in resources for each in given[path]])
    report = Report(passed_over=dict(survey.passed_over))
    report.only_read = _only_read([each for path in extensions for each in given[path]], checked)
    # A project's APIs are known wherever in the project the check starts.
    folders = [each.folder("apis") for each in survey.projects.values()]
    apis = [found for each in folders if each.is_dir() for found in survey.read(str(each))]
    everything = _distinct([*(each for found in given.values() for each in found), *apis])
    configs = [each.manifest.obj for each in everything if str(each.manifest.gvk) == str(IMAGE_CONFIG)]
    mirrors = Mirrors(
        [*configs, *(each for project in survey.projects.values() for each in project.image_configs)]
    )
    async with AsyncExitStack() as stack:
        opening = open_known_kinds(
            settings.registries,
            pulls=settings.pulls,
            runs_plugins=settings.runs_plugins,
            mirrors=mirrors,
            say=settings.say,
        )
        kinds = await stack.enter_async_context(opening)
        functions = Functions(FunctionSettings(registries=settings.registries))
        stack.push_async_callback(functions.close)
        run = _Validator(kinds, functions, survey, settings)
        for project in survey.projects.values():
            run.projects[project.root] = check = ProjectCheck(project, settings.registries)
            stack.push_async_callback(check.kinds.close)
            if settings.pulls:
                await check.update_cache(settings.say)
            kinds.uncached += check.uncached()
        await run.learn(everything, mirrors)
        await run.check_projects(
            [real_path(Path(each)) for each in resources if each != "-"], everything, report
        )
        report.verdicts += [await run.check(each) for each in checked]
        report.findings += run.findings_beside(report.verdicts)
        report.uncached = run.uncached()
        if settings.schema_folder:
            await write_schemas(kinds, settings.schema_folder)
    if not (report.verdicts or report.findings or report.functions):
        message = f"there is no object in {', '.join(resources)}; expected YAML or JSON manifests"
        raise SailplaneError("\n".join([message, *summed_up(report.passed_over)]))
    report.findings = sorted(set(report.findings), key=lambda each: (each.file, each.line, each.message))
    for each in report.findings:
        report.passed_over.pop(each.file, None)
    return report


def _only_read(extensions: list[Found], checked: list[Found]) -> list[str]:
    """The named files of the first argument that define nothing, so that their user meant them to be checked."""
    useful = {each.path for each in checked}
    useful |= {each.path for each in extensions if each.manifest.gvk.group.endswith(_DEFINING_GROUPS)}
    idle = (each for each in extensions if each.is_named and each.path not in useful)
    return list(dict.fromkeys(each.manifest.document.source for each in idle))


def _distinct(found: list[Found]) -> list[Found]:
    """Paths may overlap. An object counts once, and as named if its file was."""
    first: dict[object, Found] = {}
    for each in sorted(found, key=lambda each: not each.is_named):
        first.setdefault(
            (each.path, each.manifest.document.line, each.manifest.at, each.manifest.title), each
        )
    return list(first.values())


class _Validator:
    def __init__(
        self, kinds: KnownKinds, functions: Functions, survey: Survey, settings: ValidateSettings
    ) -> None:
        self.projects: dict[Path, ProjectCheck] = {}
        self._kinds = kinds
        self._functions = functions
        self._survey = survey
        self._settings = settings
        self._variants = Variants(survey.project_of)
        self._names: dict[str, set[str]] = {}
        self._learned: dict[int, list[Finding]] = {}
        """The findings in each definition and package, by the identity of its `Found`."""
        self._callees = Callees()
        self._packages: list[Path] = []
        """The folders that have a crossplane.yaml."""
        self._project_callees: dict[Path, Callees] = {}

    async def learn(self, everything: list[Found], mirrors: Mirrors) -> None:
        images = {}
        for found in everything:
            obj, gvk = found.manifest.obj, found.manifest.gvk
            self._names.setdefault(str(gvk), set()).add(name_of(obj))
            if str(gvk) == str(FUNCTION):
                images[name_of(obj)] = str(image_of(obj))
            if gvk.group == META_GROUP:
                self._packages.append(found.path.parent)
            if gvk.group.endswith(_DEFINING_GROUPS):
                findings = await self._learn_from(found)
                self._learned[id(found)] = [] if found.is_partial or found.patches else findings
        for image in self._kinds.functions:
            # Accept both `owner-function-x`, the name that a dependency gets, and `function-x`, which users often
            # choose.
            with suppress(SailplaneError):
                repository = parse_image(image).repository
                images |= {dns_label(repository): image, repository.rpartition("/")[2]: image}
        self._callees = Callees({name: mirrors.original(image) for name, image in images.items()})
        for root, check in self.projects.items():
            self._project_callees[root] = self._callees.in_project(check.kinds, check.embedded)

    async def _learn_from(self, found: Found) -> list[Finding]:
        """Add the kinds that a definition or package brings, unless it has errors. Return its findings."""
        manifest = found.manifest
        try:
            if manifest.gvk.group != META_GROUP and (schema := await self._kinds.schema(manifest.gvk)):
                if missing := missing_spec(manifest, schema):
                    return [missing]
                problems = problems_in(manifest.obj, schema, is_partial=bool(found.patches))
                if problems := [each for each in problems if not each.is_warning]:
                    return [finding_of(manifest, each) for each in problems]
            warnings = await self._kinds.learn(manifest.obj)
            self._variants.add(found, crds_from(manifest.obj))
        except SailplaneError as error:
            return [found_in(manifest, str(error), *_field_in(str(error)))]
        except (LookupError, TypeError, AttributeError):
            return [found_in(manifest, "It lacks a group, names or versions.", "spec")]
        return [
            found_in(manifest, each, "spec", is_warning=True)
            for each in warnings
            if not PLACEHOLDER.search(each)
        ]

    async def check_projects(self, paths: list[Path], everything: list[Found], report: Report) -> None:
        """Check the projects' files and functions, as far as they lie under the paths."""
        manifests = [each.manifest for each in everything]
        for check in self.projects.values():
            if any(real_path(check.project.file).is_relative_to(path) for path in paths):
                await check.check_dependencies()
                report.verdicts.append(Verdict(check.project.manifest, check.findings))
            for function in (each for each in check.embedded if not each.tarball):
                folder = real_path(check.project.root) / function.folder.relative_to(check.project.root)
                if any(folder.is_relative_to(path) or path.is_relative_to(folder) for path in paths):
                    found = await check.function_findings(function, manifests, self._functions.host.sandbox)
                    report.findings += found
                    report.functions += [] if found else [str(function.folder)]

    async def check(self, found: Found) -> Verdict:
        """Check an object against the nearest definitions, and against other variants of them if that fails."""
        choices = list(self._variants.choices(found))
        chosen = [each.near[0] for each in choices]
        verdict = await self._check_with(found, [each.crd for each in chosen])
        for index, choice in enumerate(choices):
            for variant in (*choice.near[1:], *choice.far):
                if not verdict.errors:
                    break
                tried = [*chosen[:index], variant, *chosen[index + 1 :]]
                other = await self._check_with(found, [each.crd for each in tried])
                if variant in choice.far and not other.errors:
                    other.findings.append(
                        _fits_only(variant.found.manifest, choice.near[0].found.manifest, verdict)
                    )
                if not other.errors or (variant in choice.near and len(other.errors) < len(verdict.errors)):
                    chosen, verdict = tried, other
        return replace(
            verdict, findings=list(dict.fromkeys([*self._learned.pop(id(found), ()), *verdict.findings]))
        )

    async def _check_with(self, found: Found, crds: list[Obj]) -> Verdict:
        project = self._survey.project_of(found.path)
        check = self.projects[project.root] if project else None
        kinds = self._kinds.with_crds(crds, check.crd if check else None)
        # Only what a project packages must make do with the project's dependencies.
        parts = (project.folder(each) for each in ("apis", "operations")) if project else ()
        is_packaged = any(found.path.is_relative_to(real_path(each)) for each in parts)
        callees = self._project_callees[project.root] if project else self._callees
        if not is_packaged:
            # A package's dependencies say nothing of which Functions the files outside it may call.
            are_listed = (
                bool(project)
                or str(FUNCTION) in self._names
                or any(map(found.path.is_relative_to, self._packages))
            )
            check, callees = None, Callees({**self._callees.images, **callees.images}, are_listed=are_listed)
        needs_schemas = self._settings.needs_schemas
        return await ObjectCheck(kinds, self._functions, callees, check, self._names, needs_schemas).verdict(
            found
        )

    def findings_beside(self, verdicts: list[Verdict]) -> list[Finding]:
        """The verdicts' findings, and those in the files that were only read."""
        found = [*self._survey.findings, *self._variants.clashes()]
        found += (finding for findings in self._learned.values() for finding in findings)
        found += (finding for each in verdicts for finding in each.findings)
        found += (finding for each in self.projects.values() for finding in each.findings)
        return found

    def uncached(self) -> list[str]:
        """The packages that are not in the cache. They matter only if something went unchecked for want of a kind."""
        is_wanting = self._kinds.unknown or any(each.lacks_models for each in self.projects.values())
        return sorted(set(self._kinds.uncached)) if is_wanting else []


def _fits_only(far: Manifest, near: Manifest, verdict: Verdict) -> Finding:
    first = verdict.errors[0]
    message = (
        f"It fits the definition in {far.where()}, but not the nearer one in {near.where()}: {first.message}"
    )
    return msgspec.structs.replace(first, severity="warning", message=message)


def _field_in(message: str) -> tuple[str | int, ...]:
    word = message.partition(" ")[0].rstrip(",:")
    with suppress(SailplaneError):
        return fieldpath.parse(word) if word.startswith(("spec.", "metadata.")) else ("spec",)
    return ("spec",)
