"""Make the gallery: `python docs/_scripts/make_gallery.py [DESCRIPTOR ...]`.

The named descriptors, or all of them, are drawn and measured on synthetic masks. Every page is then written again from
notes.toml and from the stored measurements.
"""

import json
import re
import sys
import time
import tomllib
from collections.abc import Callable
from typing import Any

import numpy as np
from drawing import DOCS, draw_panel, inner_step, save_small_png, synthetic_leaves
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import benchbox
from benchbox.plugin_checks.descriptors import FILTER_SPEC_BY_CHANGE, DescriptorChecker
from benchbox.plugin_checks.synthetic_masks import mannequin_masks as mannequin_masks
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.runtime.provenance import machine_description

GALLERY = DOCS / "gallery"
MEASUREMENTS_FILE = GALLERY / "measurements.json"
NOTES = tomllib.loads((GALLERY / "notes.toml").read_text("utf-8"))
GENERATED_NOTICE = "<!-- docs/_scripts/make_gallery.py writes this page. To change its text, edit notes.toml. -->"

NEARLY_IGNORED = 0.15
CHANGES_BY_NOUN = {
    "position": ["translation"],
    "size": ["scale by 1.5"],
    "mirroring": ["mirroring"],
    "rotation": ["rotation by 10 degrees", "rotation by 90 degrees"],
    "a small tilt": ["rotation by 10 degrees"],
    "light noise": ["noise on 1% of the box"],
}
# `plugin check` tries only a small tilt, but still shapes may lie at any angle.
FILTER_SPEC_BY_CHANGE["rotation by 90 degrees"] = "rotate:level=90"

INTRODUCTION = f"""\
# Gallery of descriptors

{GENERATED_NOTICE}

Each page shows what one descriptor does to a synthetic silhouette, and says when to use it. For scores on real data,
see the [leaderboards](../../leaderboards/leaderboard.md).

| your data | try first | baselines to compare with |
| --- | --- | --- |
| Still shapes | `contour-net`, `shape-context:inner=true` | `elliptic-fourier`, `zernike`, `pretrained` |
| Actions | `oriented-energy`, `oriented-strips` | `hog`, `shape-flow`, `poisson` |
| Gait | `oriented-energy`, `oriented-strips` | `meh`, `hog` |

`contour-net`, `oriented-energy` and `oriented-strips` are this project's own, and their defaults were
[tuned on some of the benchmarks](../methods/README.md#what-was-tuned-on-what). To let your own data decide, run
[`--descriptor all`](../running.md#which-descriptor-suits-my-data).
"""

METHOD = """\
## How these figures were measured

Each descriptor was tried on six clips of the synthetic mannequin, with 12 frames each, as `benchbox plugin check` does.
It had its default parameters for actions, and no filter or transform. Only this gallery tries a rotation by 90 degrees.

A change's *sensitivity* is the median distance that it moves the features, divided by the median distance between two
different actions. At 0 the features do not move, and at 1 they move as far as if the person did something else. The
tables above say that a descriptor ignores a change if its sensitivity is below {threshold}. The mannequin is
under 100 pixels tall, so scaling or tilting it also changes the pixels of its edge.

A filter or a classifier may ignore more than the descriptor does. For example, `face-right` removes the direction of a
walk, and `elastic` matches the features of `height-functions` and `shape-context` at any rotation and in a mirror.

Times are the CPU time of one thread, after any compiling ({machine}). They leave out the classifier, and
they grow with the size of the masks. The still shape is a synthetic leaf in an image of 220 x 220 pixels.
"""


def cpu_milliseconds(work: Callable[[], object], *, per: int = 1) -> float:
    """Return the least CPU time of three calls, divided by `per` and rounded to one significant figure."""
    seconds = []
    with threadpool_limits(1):
        for _ in range(3):
            start_time = time.process_time()
            work()
            seconds.append(time.process_time() - start_time)
    return float(f"{1000 * min(seconds) / per:.1g}")


def measure(name: str, registry: Registry) -> dict[str, Any]:
    checker = DescriptorChecker(resolve_single_choice(benchbox.Descriptor, name, registry, "action"), registry)
    frame_count = sum(len(load_masks()) for _, load_masks in checker.clips)
    steps, features = checker.reference_features[0].values.shape
    measurement = {
        "sensitivity": {change: round(value, 2) for change, value in checker.measure_sensitivity().items()},
        "milliseconds_per_frame": cpu_milliseconds(lambda: checker.describe(checker.clips), per=frame_count),
        "steps_per_window": steps,
        "features": features,
    }
    if not isinstance(registry.find(benchbox.Descriptor, name).shape, str):
        [leaf] = example_masks("leaf")
        measurement["features_per_shape"] = benchbox.describe(name, leaf).size
        measurement["milliseconds_per_shape"] = cpu_milliseconds(lambda: benchbox.describe(name, leaf))
    return measurement


def example_masks(shown_on: str) -> np.ndarray:
    return synthetic_leaves()["lobed/0"][None] if shown_on == "leaf" else mannequin_masks(shown_on)


def draw_picture(name: str, shown_on: str) -> None:
    """Save what `benchbox show` draws."""
    clip = benchbox.Clip(shown_on, "example", shown_on, example_masks(shown_on).copy)
    dataset = benchbox.Dataset([clip], task="shape" if shown_on == "leaf" else "action", synthetic=True)
    picture = benchbox.show(name, dataset=dataset, windows="clip", filter="none")
    picture.suptitle("")
    picture.set_figwidth(10)
    save_small_png(picture, GALLERY / f"images/{name}.png", dpi=96)


def draw_thumbnail(name: str, notes: dict[str, Any]) -> None:
    panel = inner_step(name, example_masks(notes["shown_on"]), *notes["thumbnail"])
    thumbnail = Figure(figsize=(1, 1), facecolor="black")
    draw_panel(thumbnail.add_axes((0.04, 0.04, 0.92, 0.92)), panel)
    save_small_png(thumbnail, GALLERY / f"images/{name}-thumbnail.png", dpi=88, colours=32)


def citations(bibtex: str) -> list[str]:
    """Return a line of Markdown for each BibTeX entry. The built-in entries have one field on each line."""
    lines = []
    for entry in bibtex.split("\n@")[1:]:
        fields = {key: re.sub("[{}]", "", value) for key, value in re.findall(r"(\w+) = \{(.*)\}", entry)}
        venue = next(fields[key] for key in ("journal", "booktitle", "school", "howpublished") if key in fields)
        *first_authors, last_author = (author.partition(",")[0] for author in fields["author"].split(" and "))
        authors = f"{', '.join(first_authors)} and {last_author}" if first_authors else last_author
        lines.append(f"{authors} ({fields['year']}). {fields['title']}. *{venue}*.")
    return lines


def effect_in_words(sensitivity: float) -> str:
    if sensitivity == 0:
        return "ignored"
    if sensitivity < NEARLY_IGNORED:
        return "nearly ignored"
    return "sensitive" if sensitivity < 0.7 else "very sensitive"


def ignored_changes(sensitivity: dict[str, float]) -> list[str]:
    nouns = [noun for noun, changes in CHANGES_BY_NOUN.items() if max(map(sensitivity.get, changes)) < NEARLY_IGNORED]
    if "rotation" in nouns:
        nouns.remove("a small tilt")
    return nouns


def cost_table(measurement: dict[str, Any]) -> str:
    unit = "window" if measurement["steps_per_window"] == 1 else "frame"
    lines = [
        "| data | time | features |",
        "| --- | --- | --- |",
        f"| An action | {measurement['milliseconds_per_frame']:g} ms for each frame "
        f"| {measurement['features']:,} for each {unit} |",
    ]
    if "features_per_shape" in measurement:
        milliseconds, features = measurement["milliseconds_per_shape"], measurement["features_per_shape"]
        return "\n".join([*lines, f"| A still shape | {milliseconds:g} ms | {features:,} |"])
    return "\n".join([*lines, "", "It does not take still shapes."])


def descriptor_page(descriptor: benchbox.Descriptor, notes: dict[str, Any], measurement: dict[str, Any]) -> str:
    name = descriptor.name
    subject = "a synthetic leaf" if notes["shown_on"] == "leaf" else "12 frames of the synthetic mannequin"
    sensitivity = measurement["sensitivity"]
    sensitivity_rows = [
        f"| {change.capitalize()} | {sensitivity[change]:.2f} | {effect_in_words(sensitivity[change])} |"
        for change in dict.fromkeys(change for changes in CHANGES_BY_NOUN.values() for change in changes)
    ]
    paragraphs = [
        f"# {name}",
        GENERATED_NOTICE,
        notes["idea"],
        f"![The masks, the inner steps and the features of {name}, for {subject}](images/{name}.png)",
        f"From the top, the picture shows {subject}, the descriptor's inner steps, and its features.\n"
        f"`benchbox show --descriptor {name}` draws such a picture, and `benchbox list {name}` prints the parameters.",
        "## When to use it",
        notes["use"],
        "## What it ignores",
        "A sensitivity of 0 means that the features do not move. At 1, they move as far as from one action to another.",
        "\n".join(["| change to the masks | sensitivity | in words |", "| --- | --: | --- |", *sensitivity_rows]),
        notes.get("measurement_note"),
        "## Cost",
        cost_table(measurement),
        "The gallery's first page says [how these figures were measured](index.md#how-these-figures-were-measured).",
        "## Source",
        notes.get("source"),
        *citations(descriptor.reference),
        f"[The page on its method](../methods/{notes['method_page']}) has the details. The\n"
        "[leaderboards](../../leaderboards/leaderboard.md) have its scores on real data.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def index_page(measurements: dict[str, Any]) -> str:
    sections = [INTRODUCTION]
    for heading, names in NOTES["groups"].items():
        lines = [f"## {heading}", "", "| descriptor | picture | what it measures | what it ignores | ms per frame |"]
        lines.append("| --- | --- | --- | --- | --: |")
        for name in (name for name in names if name in measurements["descriptors"]):
            measurement = measurements["descriptors"][name]
            cells = [
                f"[`{name}`]({name}.md)",
                f"[![An inner step of {name}](images/{name}-thumbnail.png)]({name}.md)",
                NOTES["descriptors"][name]["summary"],
                ", ".join(ignored_changes(measurement["sensitivity"])),
                f"{measurement['milliseconds_per_frame']:g}",
            ]
            lines.append(f"| {' | '.join(cells)} |")
        sections.append("\n".join([*lines, ""]))
    return "\n".join([*sections, METHOD.format(threshold=NEARLY_IGNORED, machine=measurements["machine"])])


def main(names: list[str]) -> None:
    registry = Registry()
    measurements = json.loads(MEASUREMENTS_FILE.read_text("utf-8"))
    measurements["machine"] = machine_description()
    for name in names or NOTES["descriptors"]:
        print(name, flush=True)
        notes = NOTES["descriptors"][name]
        draw_picture(name, notes["shown_on"])
        draw_thumbnail(name, notes)
        measurements["descriptors"][name] = measure(name, registry)
        MEASUREMENTS_FILE.write_text(json.dumps(measurements, indent=1) + "\n", "utf-8")
    for name, measurement in measurements["descriptors"].items():
        page = descriptor_page(registry.find(benchbox.Descriptor, name), NOTES["descriptors"][name], measurement)
        (GALLERY / f"{name}.md").write_text(page, "utf-8")
    (GALLERY / "index.md").write_text(index_page(measurements), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
