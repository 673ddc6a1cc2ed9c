"""A small project: a Shop, or its claim, composes a ConfigMap through an embedded template."""

from sailplane.formats.yaml import dump

PROJECT = """\
apiVersion: dev.crossplane.io/v1alpha1
kind: Project
metadata: {name: shop}
spec:
  repository: registry.example.org/acme/shop
  dependencies:
  - type: xpkg
    xpkg:
      apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: xpkg.crossplane.io/crossplane-contrib/function-auto-ready
      version: '>=v0.2.0'
"""
XRD = """\
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xshops.acme.example.org}
spec:
  group: acme.example.org
  names: {kind: XShop, plural: xshops}
  claimNames: {kind: Shop, plural: shops}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: string, default: small, enum: [small, large]}
          status:
            type: object
            properties:
              tills: {type: integer}
  - {name: v1beta1, served: true, referenceable: false, schema: *schema}
"""
COMPOSITION = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: shop}
spec:
  compositeTypeRef: {apiVersion: acme.example.org/v1, kind: XShop}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: acme-shopcompose}
  - step: ready
    functionRef: {name: crossplane-contrib-function-auto-ready}
"""
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shops
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: settings}
data:
  size: {{ .observed.composite.resource.spec.size | default "unset" }}
"""
OPERATION = """\
apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata: {name: stocktake}
spec:
  mode: Pipeline
  pipeline:
  - step: count
    functionRef: {name: acme-shopcount}
"""
COUNT = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: stock
  namespace: shops
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: stock}
data: {counted: "yes"}
"""
XR = {"apiVersion": "acme.example.org/v1", "kind": "XShop", "metadata": {"name": "corner"}, "spec": {}}
FILES = {
    "crossplane-project.yaml": PROJECT,
    "apis/definition.yaml": XRD,
    "apis/composition.yaml": COMPOSITION,
    "functions/compose/settings.yaml.gotmpl": TEMPLATE,
    "functions/count/stock.yaml.gotmpl": COUNT,
    "operations/stocktake/operation.yaml": OPERATION,
    "examples/corner.yaml": XR,
}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else dump(content))


def enter_shop(tmp_path, monkeypatch):
    """Write the project and go into it. Return a function that writes more files there."""
    write(root := tmp_path / "my shop", FILES)
    monkeypatch.chdir(root)
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    return lambda files: write(root, files)
