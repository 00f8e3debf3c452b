"""`benchbox cache`."""

from enum import StrEnum
from typing import Annotated

import typer

from benchbox.core import terminal


class CacheAction(StrEnum):
    SHOW = "show"
    CLEAR = "clear"


def command(
    action: Annotated[CacheAction, typer.Argument(help="Show the cache's size, or clear it.")] = CacheAction.SHOW,
    clear: Annotated[bool, typer.Option("--clear", help="This is the same as `benchbox cache clear`.")] = False,
) -> None:
    """Show the size of the cache of decoded clips and features, or clear it."""
    from benchbox.runtime import cache

    if clear or action is CacheAction.CLEAR:
        cache.clear()
    print(terminal.escape_control_characters(cache.cache_folder()))
    for section, title in cache.SECTIONS.items():
        sizes = [entry.size for entry in cache.list_entries([section])]
        print(f"{title:16} {len(sizes):8,} entries {sum(sizes) / 2**20:10,.1f} MiB")
    print(
        f"Above {cache.size_limit_bytes() / 2**30:g} GiB, the least recently used entries are deleted. "
        "Set BENCHBOX_CACHE_GIB to change this limit."
    )
