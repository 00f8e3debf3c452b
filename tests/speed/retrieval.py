"""Retrieval among many synthetic shapes on one core, beside a script of scikit-learn and numpy.

    python tests/speed/retrieval.py [SHAPES] [CASE ...]

Each shape has 128 synthetic features, scattered about the centre of its class of 20. Each case runs in a process of its
own. Its time is the CPU time from the features to the scores, and its memory is the peak of the whole process.
"""

import resource
import subprocess
import sys
import time

import numpy as np

CASES = {
    "l1": {},
    "l1-script": "manhattan",
    "euclidean": {"classifier": "nn"},
    "euclidean-script": "euclidean",
    "diffusion": {"rerank": "diffusion"},
    "leave-subject-out": {"protocol": "leave-subject-out"},
}


def synthetic_features(count, class_size=20):
    rng, classes = np.random.default_rng(0), np.arange(count) // class_size
    features = rng.normal(size=(classes[-1] + 1, 128))[classes] + rng.normal(0, 1.3, (count, 128))
    return features.astype(np.float32), classes.astype(str)


def run_benchbox(features, labels, options):
    """Return the scores, and the CPU seconds of a run less those of its loading and describing."""
    import benchbox
    from benchbox.experiments import running

    def mask(number):
        return lambda: np.unpackbits(np.array([255, *number.to_bytes(3)], np.uint8)).reshape(1, 4, 8).astype(bool)

    clips = [benchbox.Clip(str(n), str(n), label, mask(n)) for n, label in enumerate(labels.tolist())]
    dataset = benchbox.Dataset(clips, task="shape", synthetic=True, keeps_copies=True)
    evaluate_run, starts = running.evaluate_run, []
    running.evaluate_run = lambda *arguments: starts.append(time.process_time()) or evaluate_run(*arguments)
    [result] = benchbox.run({str(n): row for n, row in enumerate(features)}, dataset=dataset, jobs=1, **options)
    seconds, retrieval = time.process_time() - starts[0], result.scores.retrieval
    ranking = (retrieval.bulls_eye, retrieval.mean_average_precision) if retrieval else ()
    return (*ranking, result.scores.clip.accuracy), seconds


def run_script(features, labels, metric):
    from peers.retrieval import score
    from threadpoolctl import threadpool_limits

    start = time.process_time()
    with threadpool_limits(1):
        return score(features, labels, metric), time.process_time() - start


def measure_case(count, case):
    run = run_script if isinstance(CASES[case], str) else run_benchbox
    scores, seconds = run(*synthetic_features(count), CASES[case])
    mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {case} | {seconds:.1f} s | {mib:,.0f} MiB | {', '.join(f'{score:.2%}' for score in scores)} |")


def main(count=20_000, *cases):
    if len(cases) == 1:
        return measure_case(int(count), *cases)
    print(
        f"\n## Retrieval among {int(count):,} shapes\n\n| case | time | memory | scores |\n|{' --- |' * 4}", flush=True
    )
    for case in cases or CASES:
        subprocess.run([sys.executable, __file__, str(count), case], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
