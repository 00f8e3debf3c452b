from typing import Any

from benchbox.runtime.parallel import map_in_new_process


def on_processes(payload: bytes, items: Any, count: int) -> Any:
    return map_in_new_process(payload, items)
