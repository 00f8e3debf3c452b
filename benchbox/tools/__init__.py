"""What helps around an experiment: checking and starting plugins, looking at data, labelling a video."""
