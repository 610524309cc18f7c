"""Long jobs show their progress on a terminal."""

import os
import pty
import select
import subprocess

from harness import ENVIRONMENT, RIDDLE, riddle


def test_build_shows_progress():
    controller, terminal = pty.openpty()
    command = ["setsid", "--wait", "sh", "-c", 'exec "$0" build - -o list.riddle 2<>"$1"']
    with subprocess.Popen(
        [*command, RIDDLE, os.ttyname(terminal)],
        stdin=subprocess.PIPE,
        env=ENVIRONMENT | {"TERM": "xterm"},
    ) as process:
        process.stdin.write(b"first\nsecond\n")
        process.stdin.flush()
        assert select.select([controller], [], [], 20)[0]
        assert b"reading: " in os.read(controller, 4096)
    os.close(controller)
    os.close(terminal)
    assert process.returncode == 0
    assert riddle("check", "list.riddle", "second").status == 0
