"""The job as a user starts it, checked against Spark's own logs."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from cluster import compile_list, read_parts, run_single_process
from harness import RIDDLE, ROOT, compress, make_numbered_lines, write


def submit_job(*arguments: str) -> subprocess.CompletedProcess[str]:
    os.mkdir("events")
    settings = [
        "eventLog.enabled=true",
        f"eventLog.dir={Path('events').absolute()}",
        "eventLog.compress=false",
        "eventLog.rolling.enabled=false",
        # Executors on one machine would share a download, as those of a real cluster cannot.
        "files.useFetchCache=false",
    ]
    command = ["spark-submit", *(f"--conf=spark.{setting}" for setting in settings)]
    command += [str(ROOT / "examples/spark/riddle_grep.py"), "--riddle", RIDDLE]
    command += ["-f", "list.riddle", "--output", "out", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def test_two_executors_work_and_each_fetches_the_list_once() -> None:
    compile_list(b"line 7 \nline 19999 \n")
    process = submit_job("--split-size=16K", write("data", make_numbered_lines(20000)))
    assert process.returncode == 0, process.stderr
    assert b"".join(read_parts()) == run_single_process(files=["data"]) != b""

    (log,) = Path("events").glob("app-*")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    # Riddle exited with 1 in all tasks but two.
    assert [task["Task End Reason"]["Reason"] for task in tasks] == ["Success"] * len(read_parts())
    task_counts = Counter(task["Task Info"]["Executor ID"] for task in tasks)
    assert len(task_counts) == 2
    assert min(task_counts.values()) > 1
    for executor in task_counts:
        stderr = Path(os.environ["SPARK_HOME"], "work", log.name, executor, "stderr").read_text()
        (fetch,) = (
            line for line in stderr.splitlines() if "Fetching" in line and "-list to " in line
        )
        assert "spark://127.0.0.1:" in fetch


def test_an_error_gives_status_2_and_riddles_message() -> None:
    compile_list(b"line\n")
    process = submit_job(write("cut.gz", compress("gzip", make_numbered_lines(5000))[:-100]))
    assert process.returncode == 2
    message = f"riddle exited with 2\nriddle: {Path('cut.gz').absolute()}: "
    assert f"riddle_grep.py: {message}" in process.stdout + process.stderr
    assert not Path("out").exists()
