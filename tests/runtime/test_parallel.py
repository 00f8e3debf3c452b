import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from functools import partial

import cv2
import numpy as np
import psutil
import pytest

import benchbox
from benchbox import PluginError
from benchbox.runtime import parallel, resources

PLUGIN = """
import ctypes, os, time
import benchbox

def slow(masks, *, seconds: float = 0.0, pid: bool = False, crash: bool = False):
    import beside
    time.sleep(seconds)
    if crash:
        ctypes.string_at(0)
    return [os.getpid() * pid, beside.VALUE]

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_window("slow", slow, cache=True)]
"""
SLOW = ["--descriptor", "slow:seconds=0.15", "--windows", "clip", "--dataset", "mannequin:people=3:height=48"]
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "beside.py").write_text("VALUE = 7")
    (tmp_path / "slow.py").write_text(PLUGIN)
    return tmp_path / "slow.py"


def started(*arguments, cwd):
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would inherit deafness to Ctrl-C.
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=listen)


@pytest.mark.slow
def test_results_are_the_same_for_any_number_of_jobs():
    flags = {"dataset": "mannequin:people=3", "transform": ["pca:components=9"], "perturb": "noise", "cache": False}
    one, three = (benchbox.run(["edt-rtransform", "rtransform"], jobs=jobs, **flags) for jobs in (1, 3))
    assert [result.predictions for result in one] == [result.predictions for result in three]


@pytest.mark.slow
def test_a_slow_plugin_file_and_its_helper_reach_other_processes(plugin, boxes):
    flags = {"dataset": boxes(people=9), "plugin": plugin, "windows": "clip", "jobs": 2, "cache": False}
    features = benchbox.features("slow:seconds=0.2:pid=true", **flags).features
    assert set(features[:, 0]) > {os.getpid()}
    assert set(features[:, 1]) == {7}


@pytest.mark.parametrize(
    ("definition", "spreads"),
    [("def unit(): return 1", True), ("@functools.lru_cache\ndef unit(): return 1", False)],
    ids=["can be sent", "cannot be rebuilt"],
)
@pytest.mark.slow
def test_a_scripts_function_runs_on_processes_if_it_can(definition, spreads):
    code = (
        f"import functools, os, time, benchbox\n{definition}\n"
        "def slow(masks): time.sleep(0.2); return [os.getpid() * unit()]\n"
        "found = benchbox.features(slow, dataset='mannequin:people=2:height=48', windows='clip', jobs=2)\n"
        "print(len(set(found.features.ravel())))"
    )
    assert (int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) > 1) == spreads


@pytest.mark.slow
def test_a_function_that_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    assert not any(parallel.Workers(2).map(lambda _: time.sleep(0.2) or lock.locked(), range(12), nogil=False))


@pytest.mark.parametrize(
    ("fault", "message"),
    [(lambda: 1 / 0, r"(?s)'slow' on clip.*ZeroDivision"), (partial(os._exit, 1), "descriptor 'slow'.*died")],
)
@pytest.mark.slow
def test_a_fault_or_crash_in_another_process_names_the_plugin(boxes, fault, message):
    home = os.getpid()

    def slow(masks):
        time.sleep(0.2)
        return [1] if os.getpid() == home else fault()

    with pytest.raises(PluginError, match=message):
        benchbox.run(slow, dataset=boxes(people=9), windows="clip", jobs=2)


@posix
@pytest.mark.slow
def test_a_plugin_that_crashes_the_interpreter_is_named(plugin, cli):
    flags = ["--plugin", plugin, "--descriptor", "slow:crash=true", "--dataset", "mannequin:people=2:height=48"]
    assert 'slow.py", line 9 in slow' in cli("run", *flags, status=-signal.SIGSEGV).stderr


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_a_stopped_run_leaves_nothing_half_written_and_carries_on(plugin, cli, empty_cache, tmp_path, stop):
    flags = ["run", "--plugin", plugin, *SLOW, "--jobs", "2"]
    with started("-m", "benchbox", *flags, cwd=tmp_path) as process:
        while len(list(empty_cache.glob("features/*.entry"))) < 6 and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, getattr(signal, stop))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == "SIGINT" else -9)
    finished = len(list(empty_cache.glob("features/*.entry")))
    assert finished < 30
    assert not list(tmp_path.glob("results/*"))
    assert f"({finished} clips cached)" in cli(*flags).stdout
    assert not list(empty_cache.glob("scratch/*"))


@posix
@pytest.mark.slow
def test_ctrl_c_during_start_up_prints_no_traceback(tmp_path):
    (tmp_path / "numpy.py").write_text("import os, signal, time; os.kill(os.getpid(), signal.SIGINT); time.sleep(9)")
    with started("-m", "benchbox", "list", cwd=tmp_path) as process:
        assert process.communicate()[1] == b"interrupted\n"
    assert process.returncode == 130


@posix
@pytest.mark.slow
def test_processes_end_when_their_parent_is_killed(plugin, tmp_path):
    with started("-m", "benchbox", "run", "--plugin", plugin, *SLOW, "--jobs=2", "--no-cache", cwd=tmp_path) as parent:
        while len(psutil.Process(parent.pid).children()) < 3:
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
        parent.communicate(timeout=60)  # The pipe closes only when its last writer ends.


def test_only_a_few_results_are_held_at_a_time():
    begun = []
    results = parallel.Workers(2).map(begun.append, range(1000), nogil=True)
    next(results)
    time.sleep(0.05)  # A slow consumer must not let the workers run ahead.
    results.close()
    assert len(begun) < 50


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_first_error_in_order_is_raised_after_the_outputs_before_it(count):
    def fail_from_three(number):
        if number >= 3:
            time.sleep(0.03 if number == 3 else 0)
            raise PluginError(f"item {number}")
        return number

    outputs = []
    with pytest.raises(PluginError, match="item 3"):
        for output in parallel.Workers(count).map(fail_from_three, range(9), nogil=True):
            outputs.append(output)
    assert outputs == [0, 1, 2]


def test_outputs_are_freed_without_garbage_collection():
    gc.disable()
    try:
        references = [weakref.ref(output) for output in parallel.Workers(2).map(np.ones, range(99), nogil=True)]
        assert sum(reference() is not None for reference in references) <= parallel.MAX_BATCH_SIZE
    finally:
        gc.enable()


def test_many_quick_items_keep_their_order():
    assert list(parallel.Workers(2).map(abs, range(3000), nogil=True)) == list(range(3000))


@pytest.mark.slow
def test_worker_processes_are_new_and_end_with_their_map():
    def slow_process_id(_):
        time.sleep(0.2)
        return os.getpid()

    first, second = (set(parallel.Workers(2).map(slow_process_id, range(12), nogil=False)) for _ in range(2))
    assert first & second == {os.getpid()}
    assert (
        [psutil.pid_exists(pid) for pid in (first | second) - {os.getpid()}].count(False) == len(first | second) - 1 > 1
    )


@posix
@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_does_not_wait_for_compiled_code(plugin, tmp_path, jobs):
    busy = "open('busy', 'w').close(); __import__('hashlib').pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"
    plugin.write_text(PLUGIN.replace("time.sleep(seconds)", busy))
    with started("-m", "benchbox", "run", "--plugin", plugin, *SLOW, f"--jobs={jobs}", cwd=tmp_path) as process:
        try:
            while not (tmp_path / "busy").exists() and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=20) == 130
        finally:
            process.kill()


def test_a_task_keeps_opencv_to_one_thread():
    before = cv2.getNumThreads()
    assert list(parallel.Workers(1).map(lambda _: cv2.getNumThreads(), [0], nogil=True)) == [1]
    assert cv2.getNumThreads() == before


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.slow
def test_a_long_stream_moves_to_processes_and_keeps_its_order(jobs):
    with resources.limit_cores(jobs):
        found = parallel.map_over_stream(lambda number: time.sleep(0.02) or (number, os.getpid()), iter(range(99)))
        numbers, places = zip(*found, strict=True)
    assert numbers == tuple(range(99))
    assert (places[-1] == os.getpid()) == (jobs == 1)


@pytest.mark.slow
def test_a_worker_of_another_pool_starts_no_processes(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert set(parallel.Workers(2).map(lambda _: time.sleep(0.2) or os.getpid(), range(12), nogil=False)) == {
        os.getpid()
    }


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": "5000", "memory.stat": "anon 1000\nfile 3000"},
        {"memory/memory.limit_in_bytes": "5000", "memory/memory.stat": "cache 3000\nrss 1000"},
    ],
)
def test_free_memory_follows_a_containers_limit(tmp_path, monkeypatch, files):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "CGROUP", tmp_path)
    assert resources.free_memory() == 4000
