"""The tag (dev), as the installed components have it."""

from msgspec.structs import replace

from benchbox.core.components import Component, Descriptor
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result


def with_development(result: Result, registry: Registry) -> Result:
    """Tagged also if an installed component says so, whatever the result's file claims."""
    installed = [one for used in result.components for one in registry.called(Component, used.name)]
    installed += [one.for_task(result.dataset.task) for one in installed if isinstance(one, Descriptor)]
    probes = {prediction.clip for prediction in result.predictions}
    scored = {clip.subject for clip in result.clips if clip.name in probes}
    if any(one.was_developed_on(result.dataset.name, scored) for one in installed):
        return replace(result, developed_on_data=True)
    return result
