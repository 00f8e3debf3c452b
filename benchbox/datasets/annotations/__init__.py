"""Readers of shapes that are stored as polygons, run lengths or outlines: COCO, YOLO, LabelMe, TPS and tables."""
