"""A user's estimator as a maker of new ones."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class EstimatorFactory:
    """Calling it makes an unfitted copy."""

    estimator: Any

    def __call__(self) -> Any:
        from sklearn.base import clone

        return clone(self.estimator, safe=False)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.estimator.get_params()) if hasattr(self.estimator, "get_params") else {}
