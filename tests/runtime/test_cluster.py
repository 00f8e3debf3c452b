import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import benchbox
from benchbox import InputError
from benchbox.runtime import cluster

pytestmark = pytest.mark.slow

PLUGIN = """
import os
import benchbox

def outline(masks):
    import beside
    if (flag := os.environ.get("DIE_ONCE")) and os.path.exists(flag) and beside.claim(flag):
        os._exit(9)
    return [*masks.shape[1:], masks.sum() / 100]

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_window("outline", outline)]
"""
BESIDE = """
import os
calls = []

def claim(flag):
    calls.append(1)
    try:
        return len(calls) > 20 and os.remove(flag) is None
    except FileNotFoundError:
        return False
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def client(tmp_path, monkeypatch):
    """A real scheduler and two workers on loopback."""
    import distributed

    address = f"tcp://127.0.0.1:{free_port()}"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *quiet]
    processes = []
    with ExitStack() as stack:
        with monkeypatch.context() as patch:
            patch.setenv("DIE_ONCE", str(tmp_path / "die"))
            for arguments in (["scheduler", "--host", address, *quiet], worker, worker):
                process = subprocess.Popen([sys.executable, "-m", "dask", *arguments], stderr=subprocess.DEVNULL)
                processes.append(stack.enter_context(process))
                stack.callback(process.kill)
        connected = stack.enter_context(distributed.Client(address, timeout=60))
        connected.wait_for_workers(2, timeout=60)
        connected.processes = processes
        yield connected


def test_a_cluster_predicts_as_this_machine_does_also_when_a_worker_dies(client, tmp_path):
    (tmp_path / "outline.py").write_text(PLUGIN)
    (tmp_path / "beside.py").write_text(BESIDE)
    (tmp_path / "die").touch()
    flags = {
        "dataset": "mannequin:people=3",
        "plugin": tmp_path / "outline.py",
        "classifier": ["nn", "ridge"],
        "cache": False,
    }
    for scheduler, more in (
        (client.scheduler.address, {}),
        (client, {"transform": "standardize"}),
        (client, {"transform": "whiten:parts=2", "protocol": "holdout"}),  # One fit, whose parts are spread.
    ):
        remote = benchbox.run(["outline", "rtransform"], scheduler=scheduler, **flags | more)
        local = benchbox.run(["outline", "rtransform"], **flags | more)
        assert [result.predictions for result in remote] == [result.predictions for result in local]
        assert len(client.nthreads()) == 1
    with pytest.raises(InputError, match="cannot see"):
        cluster.check_workers(client, tmp_path / "elsewhere")


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match=r"cannot reach a Dask scheduler at tcp://127\.0\.0\.1"):
        benchbox.run("rtransform", scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\.\[cluster\]"):
        benchbox.run("rtransform", scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.parametrize(("lost", "message"), [(slice(1), "scheduler was lost"), (slice(1, 3), "its last worker")])
def test_losing_the_scheduler_or_the_last_worker_ends_the_run_with_one_message(client, tmp_path, lost, message):
    began = tmp_path / "began"
    sleep = f"open({str(began)!r}, 'w').close(); import time; time.sleep(1)"
    (tmp_path / "outline.py").write_text(PLUGIN.replace("import beside", sleep))
    flags = ["--plugin", "outline.py", "--descriptor", "outline", "--descriptor", "hu", "--classifier", "nn:k=1,2"]
    command = [sys.executable, "-m", "benchbox", "run", *flags, "--scheduler", client.scheduler.address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        while not began.exists() and run.poll() is None:
            time.sleep(0.05)
        for process in client.processes[lost]:
            process.kill()
        stderr = run.communicate(timeout=60)[1]
    assert (run.returncode, message in stderr, stderr.count("\n")) == (1, True, 1), stderr
