"""The errors that users read."""


class SailplaneError(Exception):
    """A failure whose message is written for the user, and so is shown without a traceback.

    The message says what failed, on which object and field, what was found and expected, and what to do
    next. It may end up in a condition, an event or a log, so it never holds a secret.
    """
