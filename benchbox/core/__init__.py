"""What every other package shares: arrays, clips, splits, components, hooks, errors, files and the terminal."""
