import logging
import os
import signal
import warnings

import pytest

from clozetag.cli.exits import run_command
from clozetag.errors import ClozetagError, UsageError
from clozetag.services.terminal import warn


def status_of(function):
    with pytest.raises(SystemExit) as caught:
        run_command(function)
    return caught.value.code


@pytest.mark.parametrize(
    ("error", "status", "traceback"),
    [
        (UsageError("no s3://key:hunter2@news"), 2, False),
        (ClozetagError("no s3://key:hunter2@news"), 1, False),
        (PermissionError(13, "no s3://key:hunter2@news"), 1, False),
        (KeyError("no s3://key:hunter2@news"), 1, True),
    ],
)
def test_errors_become_a_message_and_a_status(capsys, error, status, traceback):
    def fail():
        raise error

    assert status_of(fail) == status
    shown = capsys.readouterr()
    assert shown.out == "" and "no s3://news" in shown.err
    assert ("Traceback" in shown.err) == traceback


def test_only_our_own_warnings_are_shown(capsys, caplog, recwarn):
    def chatter():
        logging.getLogger("ray.data").error("theirs")
        warnings.warn("theirs", stacklevel=1)
        warn("ours")
        return 3

    assert status_of(chatter) == 3
    assert capsys.readouterr().err == "Warning: ours\n"
    assert not caplog.records and not recwarn.list


def test_sigterm_unwinds():
    unwound = []

    def work():
        try:
            os.kill(os.getpid(), signal.SIGTERM)
        finally:
            os.kill(os.getpid(), signal.SIGTERM)  # A second one does not interrupt the clean-up.
            unwound.append(True)

    assert status_of(work) == 143 and unwound
