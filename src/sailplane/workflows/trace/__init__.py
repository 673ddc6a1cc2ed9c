"""`sailplane trace` and `sailplane why`: what lies beneath an object, and what holds it up."""
