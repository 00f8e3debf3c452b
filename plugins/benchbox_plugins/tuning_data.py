"""Parts of datasets on which several components' defaults were chosen."""

CASIA_B_TRAINING = [f"casia-b/{person:03}" for person in range(1, 75)]
