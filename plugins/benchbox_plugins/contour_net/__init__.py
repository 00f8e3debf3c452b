"""The network of `contour-net`: its input, its synthetic training shapes, its training and its weights."""
