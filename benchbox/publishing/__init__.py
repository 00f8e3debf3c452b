"""The public functions that rank results and publish the tables: `rank`, `compare`, `benchmark` and `site`."""
