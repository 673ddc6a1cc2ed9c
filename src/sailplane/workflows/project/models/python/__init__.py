"""Models for Python: pydantic classes, as datamodel-code-generator makes them."""
