"""The packed program needs nothing but glibc from an executor."""

import re
import subprocess
from pathlib import Path

from harness import RIDDLE
from riddle_spark.distribution import pack_program
from riddle_spark.program import Program


def test_the_program_loads_the_libraries_packed_with_it() -> None:
    pack_program(RIDDLE, Path("program.tar"))
    subprocess.run(["tar", "-xf", "program.tar", "--one-top-level=there"], check=True)
    program = Program("there/riddle", libraries="there")
    linked = subprocess.check_output(
        ["ldd", program.path], env=program.make_environment(), text=True
    )
    assert "=> there/libzstd" in linked
    assert set(re.findall(r"(\w+)\.so\S* => (?!there/)", linked)) <= {"libc", "libm"}
