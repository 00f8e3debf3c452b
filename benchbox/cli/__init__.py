"""The `benchbox` command: a thin shell on the Python API. This module imports little, to hear Ctrl-C from the start."""

import faulthandler
import gc
import io
import os
import signal
import sys
from typing import NoReturn


def interrupted(*_: object) -> NoReturn:
    """Files are in order, so do not wait for threads that are deep in a kernel."""
    os.write(2, b"interrupted\n")
    os._exit(130)


def main() -> None:
    # A KeyboardInterrupt inside a library's import may come out as any other error.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupted)
    gc.set_threshold(50_000)  # Importing libraries makes many objects and little garbage.
    faulthandler.enable(all_threads=False)  # Gives the file and line of a plugin that crashes the interpreter.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's BLAS can be limited only before it is loaded.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal cannot show is no error.
    from benchbox.cli.app import app
    from benchbox.core import terminal
    from benchbox.core.errors import InputError, PluginError

    try:
        signal.signal(signal.SIGINT, usual)
        app(prog_name="benchbox")
    except (InputError, PluginError) as error:
        terminal.print_note(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        interrupted()
    except SystemExit as leaving:
        if leaving.code == 130:
            interrupted()
        raise
    finally:
        gc.freeze()  # Spares the exit a last collection over all of numba's objects.
