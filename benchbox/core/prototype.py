"""Using a user's estimator object as a template for new estimators."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class EstimatorFactory:
    """Calling it returns an unfitted copy of an estimator."""

    estimator: Any

    def __call__(self) -> Any:
        from sklearn.base import clone

        return clone(self.estimator, safe=False)

    @property
    def recorded_params(self) -> dict[str, Any]:
        """The parameters that a result records: the estimator's, if it has scikit-learn's `get_params`."""
        return dict(self.estimator.get_params()) if hasattr(self.estimator, "get_params") else {}
