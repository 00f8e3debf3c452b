"""Which silhouette shape descriptor is better, by how much, and whether the gap is real."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
