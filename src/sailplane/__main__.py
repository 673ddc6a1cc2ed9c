"""The entry point of the `sailplane` command and of `python -m sailplane`.

It imports nothing of ours at the top, so that Ctrl-C is handled from the first import on.
"""

import signal
import sys

_INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    if sys.platform in ("win32", "cygwin"):  # The imports below would fail there, with a traceback.
        from sailplane.programs.platforms import this_machine, why_unsupported

        sys.exit(f"error: {why_unsupported(this_machine())}")
    # A shell starts a background job with SIGINT ignored, and that must stay so.
    usual = signal.getsignal(signal.SIGINT)
    at_once = signal.SIG_DFL if usual is signal.default_int_handler else usual
    try:
        # There is nothing to clean up yet, and a KeyboardInterrupt within an import can be printed and then ignored.
        signal.signal(signal.SIGINT, at_once)
        from sailplane.cli.main import main as run

        signal.signal(signal.SIGINT, usual)
        run()
    except BaseException as error:
        if not _is_interrupt(error):
            raise
        sys.exit(_INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, at_once)


def _is_interrupt(error: BaseException | None) -> bool:
    """Commands import on first use, and a compiled module reports an interrupt as the cause of another error."""
    if isinstance(error, SystemExit):
        return False
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


if __name__ == "__main__":
    main()
