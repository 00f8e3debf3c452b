"""The time to build the site of the committed boards, beside another version of benchbox.

    python tests/speed/website.py [OTHER_BENCHBOX_COMMAND]

Both build the same boards, which must be ones that both can read. CPU time includes the worker processes.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measure_site_build(command, boards):
    """Return the seconds on the clock, the CPU seconds of all processes and of the busiest, and the peak MiB."""
    cpu_seconds_by_pid, peak_bytes = {}, 0
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        build = psutil.Popen([*command, "site", str(boards), "--out", out])
        while build.poll() is None:
            with suppress(psutil.Error):
                processes = [build, *build.children(recursive=True)]
                cpu_seconds_by_pid |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
                peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in processes))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
    if build.returncode:
        sys.exit(f"{command} failed")
    return seconds, sum(cpu_seconds_by_pid.values()), max(cpu_seconds_by_pid.values()), peak_bytes / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", help="The benchbox program of the version to compare with.")
    parser.add_argument("--boards", type=Path, default=Path(__file__).parents[2] / "leaderboards")
    arguments = parser.parse_args()
    commands = {"this version": [sys.executable, "-m", "benchbox"]}
    if arguments.other:
        commands["the other version"] = [arguments.other]
    print(
        "| | seconds | CPU seconds | CPU seconds of the busiest process | peak MiB |\n| --- | --: | --: | --: | --: |"
    )
    for name, command in commands.items():
        figures = measure_site_build(command, arguments.boards)
        print(f"| {name} | {' | '.join(f'{figure:,.1f}' for figure in figures)} |", flush=True)
