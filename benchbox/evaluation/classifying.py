from benchbox.evaluation.estimators import FittedClassifier, fit_classifier

__all__ = ["FittedClassifier", "fit_classifier"]
