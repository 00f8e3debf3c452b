"""Finding parameter sweeps in a table: entries that differ in one numeric parameter and in nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from natsort import natsorted

from benchbox.leaderboard.entry_names import EntryName, Specs, method_components, unique_labels
from benchbox.leaderboard.rankings import Entry
from benchbox.results.collection import pipeline_steps

SweepCurve: TypeAlias = dict[float, Entry]
"""The entry for each value of the parameter."""
MIN_VALUES = 3


def parameter_sweeps(entries: Sequence[Entry], max_curves: int) -> Iterator[tuple[str, str, dict[str, SweepCurve]]]:
    """Yield the name of each component and parameter that is swept, and its first `max_curves` curves by label."""
    curves: dict[tuple[str, str], dict[str, SweepCurve]] = defaultdict(lambda: defaultdict(dict))
    for entry in entries:
        components = method_components(entry.result)
        # The windows are listed again with their derived parameters, since an overlap may be swept on its own.
        windows_position = 1 + len(pipeline_steps(entry.result, "filters"))
        for position, component in [*enumerate(components), (windows_position, entry.result.windows)]:
            for parameter, value in component.params.items():
                if isinstance(value, int | float):
                    # The component's code digest is left out, because a plugin's digest covers its parameters.
                    fixed = components[:position], component.params | {parameter: None}, components[position + 1 :]
                    curves[component.name, parameter][repr(fixed)][value] = entry

    for component_name, parameter in sorted(curves):
        long_curves = [curve for curve in curves[component_name, parameter].values() if len(curve) >= MIN_VALUES]
        if not long_curves:
            continue
        specs = {entry: specs_without_parameter(entry.name, component_name, parameter) for entry in entries}
        labels = unique_labels(list(specs.values()))
        labelled_curves = {
            max((labels[specs[entry]] for entry in curve.values()), key=len): curve
            for curve in long_curves[:max_curves]
        }
        yield component_name, parameter, {label: labelled_curves[label] for label in natsorted(labelled_curves)}


def specs_without_parameter(name: EntryName, component_name: str, parameter: str) -> Specs:
    """Return the SPECs of an entry's descriptor and components, without one parameter of one component."""
    return tuple(
        re.sub(rf":{re.escape(parameter)}=[^:@]*", "", spec) if spec.startswith(f"{component_name}:") else spec
        for spec in (name.descriptor, *name.components)
    )
