"""Where and how work is done: the cache, parallel map, Dask, plugin files and provenance."""
