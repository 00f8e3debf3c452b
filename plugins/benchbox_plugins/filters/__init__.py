"""Filters: functions from masks to masks, which clean or damage a clip before it is described."""
