"""The typed models that embedded functions and a project's tests import, generated from the schemas of its kinds.

Source that was written against upstream's models must run unchanged. So each language's package follows the paths,
type names, defaults and checks of the generator that upstream uses for it. Each has `imports.py`, which reads what a
source asks for, and `tree.py`, which generates just that for a function, or whole groups for an editor.
"""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name

from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import cache
from sailplane.workflows.project.models.imports import Import

Texts = Mapping[str, str] | Iterable[str]
"""Source texts, best by the file names that errors should show."""


class Models:
    """Each method returns the files of the models that the texts import, by their paths below the models' root.

    It raises `MissingModelError` for an import that no kind of the project answers.
    """

    def __init__(self, kinds: ProjectKinds) -> None:
        self.kinds = kinds

    async def kcl(self, texts: Texts, package: str = "models") -> dict[str, str]:
        """`package` is the name that kcl.mod gives the models."""
        from sailplane.workflows.project.models.kcl.imports import imports_in

        return await self._generated("kcl", imports_in(_named(texts), package))

    async def python(self, texts: Texts) -> dict[str, str]:
        """The files import each other by relative names, so their root may be `models` or a function's `model`."""
        from sailplane.workflows.project.models.python.imports import imports_in

        return await self._generated("python", imports_in(_named(texts)))

    async def go(self, texts: Texts) -> dict[str, str]:
        """The files are a module, whose go.mod has the name by which the texts import it."""
        from sailplane.workflows.project.models.go.imports import imports_in

        return await self._generated("go", imports_in(_named(texts)))

    async def _generated(self, language: str, imports: list[Import]) -> dict[str, str]:
        if not imports:
            return {}
        path = cache.path_for(self.kinds.project.file, language, imports)
        entry = cache.load(path)
        if entry and entry.fingerprint == await self.kinds.fingerprint():
            return entry.files
        from sailplane.workflows.project.models.schemas import Schemas

        generate = resolve_name(f"{__name__}.{language}.tree:imported")
        files: dict[str, str] = await generate(Schemas(self.kinds), imports)
        # The fingerprint is taken afresh, since generating may have fetched a dependency.
        cache.save(path, cache.Entry(await self.kinds.fingerprint(), files))
        return files


def _named(texts: Texts) -> list[tuple[str, str]]:
    return list(texts.items()) if isinstance(texts, Mapping) else [("", text) for text in texts]
