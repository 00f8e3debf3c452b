import subprocess
import sys

CODE = """
import sys
import numpy as np
from benchbox_plugins.kernels.distance import count_reached
print(count_reached(np.float32([0, 1, 2]), np.float32([1, 2])), "numba.np.linalg" in sys.modules)
"""


def test_a_kernel_from_the_disk_runs_without_the_compilers_imports():
    for _ in range(2):
        printed = subprocess.run([sys.executable, "-c", CODE], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == "[0 1 2] False"
