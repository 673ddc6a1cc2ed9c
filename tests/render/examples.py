"""Each Composition among the functions' examples and the published Configurations, with its arguments."""

from typing import NamedTuple

from tests.support.shared import shared_path

FUNCTIONS = shared_path("upstream/functions")
CONFIGURATIONS = shared_path("upstream/configurations")

_FLAGS = {
    "--extra-resources": ("extra*", "required_*", "environmentConfigs*"),
    "--observed-resources": ("observed*", "existing-observed*"),
    "--function-credentials": ("credentials*",),
}
BUILT_IN = "--function-annotations=render.crossplane.io/runtime=Docker"
"""Many examples ask for the Development runtime, at a port that is not the tests' own."""
NOT_OFFLINE = {
    "function-sequencer/example/composition-conditional": "it reads a field that its XR lacks",
    "function-kcl/examples/default/read_ocds_resource/composition": "it needs the observed resources",
    "function-kcl/examples/patch_resources/patching/composition": "it is for another kind than its XR",
    "function-kcl/examples/patch_resources/patching_multiple/composition": "it is for another kind than its XR",
    "function-auto-ready/example/basic/composition": "it is for another version than its XR",
    "function-go-templating/example/filesystem/composition-fs": "its templates are in an image",
    "function-go-templating/example/inline-templates/composition": "Kustomize puts it together",
    "function-go-templating/example/recursive/composition-real": "its XR is made by the wrapper",
    "function-kcl/examples/default/dependencies/composition": "its module is on the internet",
    "function-kcl/examples/default/external_deps/composition": "its module is on the internet",
    "function-kcl/examples/resources/network/git_composition": "its module is on the internet",
    "function-kcl/examples/resources/network/oci_composition": "its module is on the internet",
    "function-kcl/examples/resources/network/local_composition": "its program is in an image",
}


class Example(NamedTuple):
    name: str
    xr: object
    composition: object
    functions: object
    flags: tuple = ()


def examples():
    return [example for example in _all() if example.name.partition("+observed")[0] not in NOT_OFFLINE]


def _all():
    for path in sorted(FUNCTIONS.glob("*/example*/**/*composition*.yaml")):
        name, folder = str(path.relative_to(FUNCTIONS).with_suffix("")), path.parent
        if not (folder / "xr.yaml").exists():
            continue
        given = {
            flag: [file for each in globs for file in sorted(folder.glob(each))]
            for flag, globs in _FLAGS.items()
        }
        observed = given.pop("--observed-resources")
        flags = tuple(f"{flag}={file}" for flag, files in given.items() for file in files)
        example = Example(name, folder / "xr.yaml", path, folder / "functions.yaml", flags)
        yield example
        for file in observed:
            yield example._replace(name=f"{name}+{file.stem}", flags=(*flags, f"--observed-resources={file}"))
    for name, xr, composition in (
        ("configuration-aws-network-v0.23.0", "gotpl/network-xr.yaml", "gotpl/composition.yaml"),
        ("configuration-aws-eks-inline-kcl", "eks-xr.yaml", "composition.yaml"),
    ):
        folder = CONFIGURATIONS / name
        files = (folder / "examples" / xr, folder / "apis" / composition, folder / "examples/functions.yaml")
        yield Example(f"{name}/{composition}", *files, (f"--xrd={folder}/apis/definition.yaml",))
