"""For each language, how the bundle of a function or a test is made."""
