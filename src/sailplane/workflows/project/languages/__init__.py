"""For each language, the files that a function's bundle holds."""
