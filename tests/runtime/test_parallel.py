import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from types import SimpleNamespace

import cv2
import pytest

import benchbox
from benchbox import PluginError
from benchbox.core.errors import blame
from benchbox.runtime import batching, parallel

PLUGIN = """
import os, time
import benchbox

def slow(masks, *, seconds: float = 0.0):
    import beside
    time.sleep(seconds)
    return [os.getpid(), beside.VALUE]

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_window("slow", slow, cache=True)]
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "beside.py").write_text("VALUE = 7")
    (tmp_path / "slow.py").write_text(PLUGIN)
    return tmp_path / "slow.py"


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", -1)


@pytest.mark.usefixtures("eager")
def test_results_are_the_same_for_any_number_of_jobs():
    flags = {"dataset": "mannequin:people=3", "transform": ["pca:components=9"], "perturb": "noise", "cache": False}
    one, three = (benchbox.run(["edt-rtransform", "rtransform"], jobs=jobs, **flags) for jobs in (1, 3))
    assert [result.predictions for result in one] == [result.predictions for result in three]


@pytest.mark.usefixtures("eager")
def test_a_plugin_file_and_its_helper_reach_other_processes(plugin, boxes):
    features = benchbox.features("slow", dataset=boxes(), plugin=plugin, jobs=2, cache=False).features
    assert set(features[:, 0]) > {os.getpid()}
    assert set(features[:, 1]) == {7}


def test_a_function_without_a_file_reaches_other_processes():
    code = (
        "import os, benchbox, benchbox.runtime.parallel; benchbox.runtime.parallel.WORTH_PROCESSES = -1; unit = 1\n"
        "found = benchbox.features(lambda mask: [os.getpid() * unit], dataset='mannequin:people=1', jobs=2)\n"
        "print(len(set(found.features.ravel())))"
    )
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) > 1


@pytest.mark.usefixtures("eager")
def test_a_function_that_cannot_be_pickled_runs_here(boxes):
    lock = threading.Lock()
    assert not benchbox.features(lambda mask: [lock.locked()], dataset=boxes(), jobs=2).features.any()


@pytest.mark.usefixtures("eager")
def test_a_fault_in_another_process_shows_the_authors_code():
    def work(number):
        with blame("plugin"):
            return 1 / (5 - number)

    with pytest.raises(PluginError, match=r"(?s)test_workers.*5 - number.*ZeroDivision"):
        list(parallel.Workers(2).map(work, range(9), nogil=False))


@pytest.mark.usefixtures("eager")
def test_a_process_that_dies_fails_its_run(boxes):
    home = os.getpid()
    with pytest.raises(PluginError, match="died"):
        benchbox.run(lambda mask: [1] if os.getpid() == home else os._exit(1), dataset=boxes(), jobs=2)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_nothing_half_written_and_carries_on(plugin, cli, empty_cache, tmp_path, stop):
    flags = ["run", "--plugin", plugin, "--descriptor", "slow:seconds=0.15", "--windows", "clip"]
    flags += ["--dataset", "mannequin:people=3:height=48", "--jobs", "2"]
    command = [sys.executable, "-m", "benchbox", *flags]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would inherit deafness to Ctrl-C.
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=listen
    ) as process:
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


def test_only_a_few_results_are_held_at_a_time():
    started = []
    results = parallel.Workers(2).map(started.append, range(1000), nogil=True)
    next(results)
    results.close()
    assert len(started) <= 2 * batching.AHEAD


def test_a_script_that_a_worker_cannot_rebuild_runs_here():
    code = (
        "import functools, benchbox, benchbox.runtime.parallel; benchbox.runtime.parallel.WORTH_PROCESSES = -1\n"
        "@functools.lru_cache\ndef weight(): return 3\n"
        "print(benchbox.features(lambda mask: [weight()], dataset='mannequin:people=1', jobs=2).features.mean())"
    )
    assert float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) == 3


def test_quick_items_share_tasks_and_slow_ones_do_not():
    def sizes(seconds):
        found = []

        def submit(task):
            found.append(len(task))
            return SimpleNamespace(result=lambda: (task, seconds * len(task)))

        assert list(batching.ordered(submit, range(500), 2)) == list(range(500))
        return found

    assert max(sizes(batching.TASK_SECONDS / 16)) == 16
    assert max(sizes(batching.TASK_SECONDS)) == 1
    assert max(sizes(0)) == batching.TASK_ITEMS


def test_a_task_keeps_opencv_to_one_thread():
    before = cv2.getNumThreads()
    assert list(parallel.Workers(1).map(lambda _: cv2.getNumThreads(), [0], nogil=True)) == [1]
    assert cv2.getNumThreads() == before


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_long_stream_moves_to_processes_and_keeps_its_order(jobs):
    with parallel.limited(jobs):
        numbers, places = zip(*parallel.stream(lambda number: (number, os.getpid()), iter(range(99))), strict=True)
    assert numbers == tuple(range(99))
    assert places[0] == os.getpid()
    assert (places[-1] == os.getpid()) == (jobs == 1)


@pytest.mark.usefixtures("eager")
def test_a_worker_of_another_pool_keeps_to_one_thread(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    places = parallel.Workers(2).map(lambda _: time.sleep(0.01) or threading.current_thread(), range(9), nogil=False)
    assert len(set(places)) == 1


def test_processes_end_when_their_parent_is_killed():
    code = (
        "import os, time; from benchbox import parcels, processes\n"
        "for pid in processes.on_processes(parcels.pickled(lambda _: os.getpid()), [0], 1):\n"
        "    print(pid, flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        assert parent.communicate(timeout=30)[0] == b""  # The pipe closes only when its last writer ends.
