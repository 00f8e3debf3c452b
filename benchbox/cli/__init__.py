"""The `benchbox` command, a thin layer on the Python API. This module imports little, so Ctrl-C works at once."""

import faulthandler
import gc
import io
import os
import signal
import sys
from typing import NoReturn


def exit_on_interrupt(*_: object) -> NoReturn:
    """Exit without waiting for threads that are in compiled code. No file is half-written, since writes are atomic."""
    os.write(2, b"interrupted\n")
    os._exit(130)


def main() -> None:
    """Run the command line, and turn benchbox's errors into a message and an exit status."""
    # A KeyboardInterrupt inside a library's import may come out as any other error.
    original_handler = signal.getsignal(signal.SIGINT)
    if original_handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, exit_on_interrupt)
    gc.set_threshold(500_000)  # Importing libraries makes many objects and little garbage.
    faulthandler.enable(all_threads=False)  # Gives the file and line of a plugin that crashes the interpreter.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's BLAS can be limited only before it is loaded.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal cannot show is no error.
    from benchbox.cli.app import app
    from benchbox.core import terminal
    from benchbox.core.errors import InputError, PluginError

    try:
        signal.signal(signal.SIGINT, original_handler)
        app(prog_name="benchbox")
    except (InputError, PluginError) as error:
        terminal.print_note(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        exit_on_interrupt()
    except SystemExit as exit_request:
        if exit_request.code == 130:
            exit_on_interrupt()
        raise
    finally:
        gc.freeze()  # This skips a last garbage collection over all of numba's objects.
