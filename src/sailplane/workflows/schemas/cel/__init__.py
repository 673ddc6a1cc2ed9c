"""The CEL rules of a schema, evaluated as the API server evaluates them."""
