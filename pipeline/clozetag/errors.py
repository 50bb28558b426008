"""Failures that a user can mend. The command line prints their message and no traceback."""


class ClozetagError(Exception):
    """The work could not be done. The message names the cause and the remedy."""

    exit_status = 1


class UsageError(ClozetagError):
    """Wrong arguments or settings, or a wrong ontology or examples file."""

    exit_status = 2
