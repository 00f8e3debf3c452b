"""A ring of Gaussian states per class with hmmlearn: the work of `hmm:emission=gaussian`."""

import numpy as np
from hmmlearn.hmm import GaussianHMM


def train(sequences, variances, states, iterations, implementation):
    model = GaussianHMM(
        states,
        "diag",
        n_iter=iterations,
        tol=-np.inf,
        params="tmc",
        init_params="",
        covars_prior=variances * sum(map(len, sequences)) / states,
        transmat_prior=1.1,
        implementation=implementation,
    )
    frames = np.concatenate(sequences, dtype=float)
    parts = np.concatenate([np.arange(len(sequence)) * states // len(sequence) for sequence in sequences])
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = (np.eye(states) + np.roll(np.eye(states), 1, axis=1)) / 2
    model.means_ = np.array([frames[parts == state].mean(axis=0) for state in range(states)])
    model.covars_ = np.array([frames[parts == state].var(axis=0) + variances for state in range(states)])
    return model.fit(frames, list(map(len, sequences)))


def classify(gallery, labels, probes, states=5, iterations=10, floor=0.01, implementation="scaling"):
    """Each probe's label. Sequences are `(T, D)`, with at least as many frames as states.

    "scaling" is the faster of hmmlearn's implementations; "log" is the one that cannot underflow.
    """
    classes, variances = np.unique(labels), floor * np.concatenate(gallery).var(axis=0, dtype=float)
    groups = ([gallery[n] for n in np.flatnonzero(labels == name)] for name in classes)
    models = [train(group, variances, states, iterations, implementation) for group in groups]
    return classes[np.argmax([[model.score(probe) for model in models] for probe in probes], axis=1)]
