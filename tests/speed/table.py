"""The speed table: `python tests/speed/table.py [SECTION ...]` prints it as Markdown. It needs the real datasets."""

import os
import sys
import tempfile

import annotations
import classifiers
import commands
import contours
import cores
import descriptors
import features
import headline
import loaders
import scale
from measure import DATA

from benchbox.runtime.provenance import machine_description

MODULES = headline, commands, descriptors, cores, classifiers, contours, loaders, annotations, features, scale
SECTIONS = {module.__name__: module for module in MODULES}

if __name__ == "__main__":
    print(machine_description())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(BENCHBOX_DATA=str(DATA), BENCHBOX_CACHE=f"{folder}/cache")
        for name in sys.argv[1:] or SECTIONS:
            os.chdir(tempfile.mkdtemp(dir=folder))
            SECTIONS[name].main()
