"""What descriptors and filters share: contours, moments, alignment, scale and run-length codes."""
