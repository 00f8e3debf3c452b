"""The main command, beside a script of libraries alone. `$BENCHBOX_PEER` names another such script to time."""

import os
import sys
import tempfile
from pathlib import Path

from measure import DATA, PEERS, benchbox, command, in_turn, table

RUN = ["run", "--dataset", "weizmann", "--descriptor"]
PLUGIN = """
import numpy as np
import benchbox

def extent(mask):
    return np.array([mask.mean(), mask.shape[0] / mask.shape[1]])

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_frame("extent", extent)]
"""


def cost_of_first_run():
    with tempfile.TemporaryDirectory() as empty:
        return benchbox(*RUN, "edt-rtransform", BENCHBOX_CACHE=empty, NUMBA_CACHE_DIR=empty)


def timing_rows():
    Path("extent.py").write_text(PLUGIN)
    script = os.environ.get("BENCHBOX_PEER", PEERS / "edt_rtransform.py")
    masks = next((DATA / "weizmann").glob("*.mat"))
    measures = {
        "The script": lambda: command(sys.executable, script, "--data", masks),
        "`edt-rtransform --no-cache`": lambda: benchbox(*RUN, "edt-rtransform", "--no-cache"),
        "Cached": lambda: benchbox(*RUN, "edt-rtransform"),
        "A three-line plugin": lambda: benchbox(*RUN, "extent", "--plugin", "extent.py"),
    }
    measures["Cached"]()  # Compiles, decodes and fills the cache.
    costs = dict(zip(measures, in_turn(*measures.values()), strict=True))
    costs["First ever run, compiling and decoding"] = cost_of_first_run()
    return [(name, cost, f"{costs['The script'].seconds / cost.seconds:.1f}x") for name, cost in costs.items()]


def main():
    table("The main command", ["", "cost", "against the script"], timing_rows())
