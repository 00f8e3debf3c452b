"""Retrieval among many synthetic shapes on one core, beside a script of scikit-learn and numpy.

    python tests/speed/retrieval.py [SHAPES] [CASE ...]

Each shape has 128 synthetic features, scattered about the centre of its class of 20. Each case runs in a process of its
own. Its time is the CPU time from the stored features to the scores, and its memory is the peak of the whole process.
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
    """Split, evaluate and score as a run does, from features that are already on disk."""
    from benchbox import Classifier, ClipInfo, Descriptor, Protocol, Reranker, Windows
    from benchbox.evaluation import splitting
    from benchbox.evaluation.distances import PipelineFeatures
    from benchbox.evaluation.evaluator import evaluate_method
    from benchbox.evaluation.pipelines import Pipeline
    from benchbox.evaluation.scoring import score_evaluations
    from benchbox.extraction.clip_features import FeatureRecipe
    from benchbox.extraction.feature_table import FeatureTable
    from benchbox.extraction.rows import write_rows
    from benchbox.registry.choosing import resolve_single_choice
    from benchbox.registry.discovery import Registry
    from benchbox.runtime.executor import open_executor

    def choose(kind, spec):
        return spec and resolve_single_choice(kind, spec, Registry())

    protocol, reranker = choose(Protocol, options.get("protocol", "retrieval")), choose(Reranker, options.get("rerank"))
    recipe = FeatureRecipe(choose(Descriptor, "hu"), (), choose(Windows, "clip"), 0)
    pipeline = Pipeline(recipe, (), choose(Classifier, options.get("classifier", "nn:metric=l1")))
    clips = [ClipInfo(str(n), str(n), label, "", "", "", n, "", "") for n, label in enumerate(labels.tolist())]
    with open_executor(1) as executor:
        table = FeatureTable(write_rows(executor.folder, features), np.arange(len(clips)), "vector")
        start = time.process_time()
        splits = splitting.make_splits(protocol, clips, "shape")
        evaluations = evaluate_method(
            [PipelineFeatures(pipeline, table, table)],
            clips,
            splits,
            executor.workers,
            task="shape",
            retrieval=protocol.component.retrieval,
            reranker=reranker,
        )
        scores = score_evaluations(clips, splits, evaluations, protocol).scores
    ranking = (scores.retrieval.bulls_eye, scores.retrieval.mean_average_precision) if scores.retrieval else ()
    return (*ranking, scores.clip.accuracy), time.process_time() - start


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
