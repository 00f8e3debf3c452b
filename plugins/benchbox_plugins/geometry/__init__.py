"""The geometry that descriptors and filters share: contours, moments, alignment, scaling and run-length encoding."""
