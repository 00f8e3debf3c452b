"""Names for the columns of a descriptor's features."""

from collections import Counter

from benchbox.core.components import Descriptor
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.extraction.feature_files import METADATA_COLUMNS
from benchbox.registry.spec import Choice


def name_features(descriptor: Choice[Descriptor], features_per_step: int, step_count: int = 1) -> list[str]:
    """Return a name for each feature: the descriptor's own, or else its name and a number.

    If the steps of a sequence are joined into one row, each name ends in its step, as in `hu_1_t0`.
    """
    component = descriptor.component
    prefix = component.name.replace("-", "_")
    if component.feature_names is None:
        names = [f"{prefix}_{number}" for number in range(features_per_step)]
    else:
        with blame_plugin(f"feature_names of {descriptor}"):
            names = [str(name) for name in component.feature_names(**descriptor.params)]
            if len(names) != features_per_step:
                raise PluginError(f"it gave {len(names)} names for {features_per_step} features", "feature names")
            [(commonest_name, count)] = Counter(names).most_common(1)
            if count > 1:
                raise PluginError(f"it gave the name {commonest_name!r} to {count} features", "feature names")
        # In a table, a feature must not be mistaken for one of the columns that say which clip a row belongs to.
        names = [f"{prefix}_{name}" if name.casefold() in METADATA_COLUMNS else name for name in names]
    if step_count == 1:
        return names
    return [f"{name}_t{step}" for step in range(step_count) for name in names]
