from benchbox.experiments.records import SYNTHETIC_NOTE, build_result

__all__ = ["SYNTHETIC_NOTE", "build_result"]
