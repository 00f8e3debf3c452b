"""The trained gait system of `oriented-strips`."""
