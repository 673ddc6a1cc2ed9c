"""Logs: one line per event, on standard error. structlog is slow to import, so commands load it only if they log."""

import sys


def configure_logs(*, debug: bool = False, as_json: bool = False) -> None:
    import logging

    import structlog

    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.JSONRenderer()
            if as_json
            else structlog.processors.LogfmtRenderer(key_order=["time", "level", "event"]),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if debug else logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )


def log_crash(event: str, error: BaseException, **fields: str) -> None:
    """Logs where an unforeseen exception came from. Its text is left out, since it may quote a secret."""
    import traceback

    import structlog

    origin = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    structlog.get_logger().error(event, **fields, error=type(error).__name__, origin=origin[-10:])
