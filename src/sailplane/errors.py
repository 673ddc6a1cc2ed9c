"""The errors that users read."""


class SailplaneError(Exception):
    """A failure whose message is written for the user, and so is shown without a traceback.

    The message says what failed, on which object and field, what was found and expected, and what to do
    next. It may end up in a condition, an event or a log, so it never holds a secret.
    """


def final_message(error: Exception) -> tuple[str, bool]:
    """What a command says as it fails, and whether that is a bug, whose own text may quote a secret."""
    import traceback
    from pathlib import Path

    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, SailplaneError):
        return str(error), False
    if isinstance(error, OSError) and error.strerror:
        return f"cannot use {error.filename}: {error.strerror}" if error.filename else error.strerror, False
    frames = reversed(traceback.extract_tb(error.__traceback__)[-4:])
    places = " < ".join(f"{'/'.join(Path(each.filename).parts[-2:])}:{each.lineno}" for each in frames)
    return (
        f"Sailplane has a bug: {type(error).__name__} at {places}. Report this line with the command. "
        "With PYTHONDEVMODE=1, the command shows the whole error."
    ), True
