"""YAML and JSON as kubectl reads them, so that a file means the same here as in a cluster.

libyaml does the parsing and the emitting. What a scalar means is decided in `scalars`, for both directions.
"""

from sailplane.formats.yaml.documents import Document, YamlError
from sailplane.formats.yaml.reading import MAX_BYTES, load, read_documents
from sailplane.formats.yaml.writing import dump

__all__ = ["MAX_BYTES", "Document", "YamlError", "dump", "load", "read_documents"]
