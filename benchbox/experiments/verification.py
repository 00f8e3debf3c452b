from benchbox.experiments.verify import verify

__all__ = ["verify"]
