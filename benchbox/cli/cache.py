"""`benchbox cache`."""

from enum import StrEnum
from typing import Annotated

import typer

from benchbox.core import terminal
from benchbox.runtime import cache


class Action(StrEnum):
    SHOW = "show"
    CLEAR = "clear"


def command(
    action: Annotated[Action, typer.Argument(help="Show the cache's size, or clear it.")] = Action.SHOW,
    clear: Annotated[bool, typer.Option("--clear", help="The same as `benchbox cache clear`.")] = False,
) -> None:
    """Show the cache's size, or clear it."""
    if clear or action is Action.CLEAR:
        cache.clear()
    print(terminal.escape_control_characters(cache.folder()))
    for shelf, title in cache.SECTIONS.items():
        sizes = [size for _, size, _ in cache.entries(shelf)]
        print(f"{title:16} {len(sizes):8,} entries {sum(sizes) / 2**20:10,.1f} MiB")
    print(f"The least recently used go beyond {cache.limit() / 2**30:g} GiB (BENCHBOX_CACHE_GIB).")
