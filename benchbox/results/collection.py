"""Several results, as a list that is also a table."""

from typing import TYPE_CHECKING, Any

from benchbox.registry.spec import spelled
from benchbox.results.schema import Result

if TYPE_CHECKING:
    import pandas as pd


class Results(list[Result]):
    """One result per run."""

    def to_frame(self) -> "pd.DataFrame":
        """A row per run: what it was, and its scores."""
        import pandas as pd

        return pd.DataFrame(map(row, self))

    def __repr__(self) -> str:
        columns = ["dataset", "descriptor", "classifier", "protocol", "clip_accuracy", "window_accuracy"]
        return self.to_frame()[columns].to_string() if self else "no results"


def row(result: Result) -> dict[str, Any]:
    components = {name: getattr(result, name) for name in ("descriptor", "classifier", "windows", "protocol")}
    scores = {"clip": result.scores.clip, "window": result.scores.window}
    return {
        "dataset": result.dataset.name,
        "synthetic": result.dataset.synthetic,
        **{name: component.name for name, component in components.items()},
        "filters": " ".join(map(spelled, result.filters)),
        "transforms": " ".join(map(spelled, result.transforms)),
        "perturb": spelled(result.perturb) if result.perturb else "",
        **{
            f"{level}_{name}": getattr(score, name)
            for level, score in scores.items()
            for name in score.__struct_fields__
        },
        "feature_size": result.features.size,
        "seconds_per_frame": result.timings.per_frame,
        "seed": result.seed,
        **{f"{name}.{key}": value for name, component in components.items() for key, value in component.params.items()},
    }
