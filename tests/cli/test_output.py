"""What a command prints arrives whole."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.integration
def test_a_signal_cuts_no_output_short_where_python_is_unbuffered():
    command = [
        Path(sys.executable).with_name("sailplane"),
        "explain",
        "DeliveryStream.firehose.aws.upbound.io",
    ]
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        [*command, "-o", "json"], stdout=subprocess.PIPE, bufsize=0, pipesize=4096, env=unbuffered
    ) as process:
        first = process.stdout.read(
            1
        )  # The rest does not fit into the pipe, so the command is still writing.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        assert json.loads(first + process.stdout.read())
