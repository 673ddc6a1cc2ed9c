"""Takes values that are known only after an apply through a pipeline.

Such a value travels as a marker (`formats/unknown.py`). A program cannot compute with a marker, so its step runs
several times, with other plausible stand-ins each time. What differs between the runs is unknown, and the rest is not.
"""
