"""Readers of archives, images, video and arrays, and the ways from their frames to masks."""
