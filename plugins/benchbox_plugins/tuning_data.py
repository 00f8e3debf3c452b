"""The parts of datasets that the defaults of several components were tuned on."""

CASIA_B_TRAINING = [f"casia-b/{person:03}" for person in range(1, 75)]
