"""Failures that a front end reports in one line."""

MOVE_ADVICE = "SONDAGE_DIR moves Sondage's files to another folder."


class SondageError(Exception):
    """Something could not be done. The message names the cause."""


class BadInput(SondageError):
    """The user asked for something that makes no sense. The message gives the valid choices."""


class IndexDamaged(SondageError):
    """The index cannot be trusted. It is only a cache, so the answer is to build it again."""


class Abandoned(Exception):
    """The caller no longer wants the answer."""


def describe(error: OSError) -> str:
    reason = error.strerror or str(error)
    return f"{error.filename}: {reason}" if error.filename else reason
