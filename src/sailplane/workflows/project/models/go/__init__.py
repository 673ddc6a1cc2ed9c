"""Models for Go, as oapi-codegen makes them. They need only the standard library."""
