from dataclasses import replace

import numpy as np
import pytest

import benchbox
from benchbox import Descriptor, Filter, InputError, PluginError


def changed(name, change):
    return lambda clip: replace(clip, load=change(clip.load()).copy) if clip.name == name else clip


def test_a_frame_is_described_once_cropped_and_read_only(boxes):
    seen = []
    benchbox.features(lambda mask: seen.append(mask) or [1], dataset=boxes(people=1, frames=25), jobs=1)
    assert len(seen) == (2 + 1) * 24  # One clip is described again, as a check.
    for mask in seen:
        assert (mask.dtype, mask.flags.writeable, sorted(mask.shape)) == (bool, False, [12, 34])
        assert mask.sum() == mask[2:-2, 2:-2].size


def test_the_three_scopes_agree(boxes):
    def by_window(masks):
        return masks.sum(axis=(1, 2))[:, None]

    def by_clip(masks, spans):
        return [by_window(masks[start:stop]) for start, stop in spans]

    features = [
        benchbox.features(f, dataset="mannequin:people=1:height=48")[0]
        for f in (lambda mask: mask.sum(), by_window, by_clip)
    ]
    assert np.array_equal(features[0], features[1])
    assert np.array_equal(features[0], features[2])


def test_a_descriptor_may_reuse_its_buffer():
    buffer = np.zeros(1, np.float32)

    def reusing(mask):
        buffer[0] = mask.sum()
        return buffer

    features = [
        benchbox.features(f, dataset="mannequin:people=1:height=48", jobs=1)[0]
        for f in (reusing, lambda mask: mask.sum())
    ]
    assert np.array_equal(*features)


def test_blank_frames_are_dropped_and_counted(boxes, shape):
    dataset = boxes(edit=changed("p0-tall-0", lambda masks: np.insert(masks, [0, 5, 5], False, axis=0)))
    [result] = benchbox.run(shape, dataset=dataset)
    assert (result.skipped.blank_frames, result.scores.window.correct) == (3, 12)
    assert benchbox.features(shape, dataset=dataset).windows.loc[:1, ["first", "last"]].values.tolist() == [
        [1, 14],
        [9, 20],
    ]


def test_a_short_clip_is_padded_and_scored(boxes, shape):
    [result] = benchbox.run(shape, dataset=boxes(edit=changed("p1-wide-0", lambda masks: masks[:1])))
    assert (result.skipped.padded_clips, result.scores.clip.correct, result.scores.window.total) == (
        ["p1-wide-0"],
        6,
        11,
    )


@pytest.mark.parametrize("classifier", ["nn", "ridge"])
@pytest.mark.parametrize("transform", ["none", "standardize"])
def test_blank_clips_count_as_wrong(boxes, shape, classifier, transform):
    dataset = boxes(edit=lambda clip: replace(clip, load=(clip.load() & False).copy) if clip.subject == "p1" else clip)
    [result] = benchbox.run(shape, dataset=dataset, classifier=classifier, transform=transform)
    assert result.skipped.empty_clips == ["p1-tall-0", "p1-wide-0"]
    assert (result.scores.clip.correct, result.scores.clip.total, result.scores.window.total) == (4, 6, 10)


def test_a_filter_that_leaves_nothing_is_refused(boxes, shape):
    with pytest.raises(InputError, match="nothing is left of any clip after filter 'erode'"):
        benchbox.run(shape, dataset=boxes(), filter="erode:level=20")


def test_a_perturbation_touches_probes_only_and_comes_before_filters(boxes, shape):
    turn = Filter("turn", lambda masks: masks.transpose(0, 2, 1))
    assert benchbox.run(shape, dataset=boxes(), filter=turn)[0].scores.clip.accuracy == 1
    assert benchbox.run(shape, dataset=boxes(), perturb=turn)[0].scores.clip.accuracy == 0
    speck = Filter("speck", lambda masks: np.pad(masks, ((0, 0), (0, 99), (0, 0))) | (np.indices((147, 1))[0] == 146))
    assert benchbox.run(shape, dataset=boxes(), perturb=speck, filter="largest")[0].scores.clip.accuracy == 1


def test_mirroring_is_dropped_or_refused_where_direction_is_a_class(boxes, shape):
    directional = replace(boxes(), directional=True)
    facing = replace(shape, action=benchbox.Defaults(filters=["face-right", "largest"]))
    assert [step.name for step in benchbox.run(facing, dataset=directional)[0].filters] == ["largest"]
    for flags in ({"filter": "face-right"}, {"perturb": "mirror"}):
        with pytest.raises(InputError, match="direction of travel is a class"):
            benchbox.run(shape, dataset=directional, **flags)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda mask: [np.nan if mask.shape[0] == 35 else 1], r"clip p1-tall-0, frame 0: the features hold NaN"),
        (lambda mask: [1e60], "too large for float32"),
        (lambda mask: np.ones(mask.shape[0]), r"frames 0-11: the features' shape is \(T, \d+\), but \(T, \d+\) on"),
        (lambda mask: None, "got None"),
        (lambda mask: [1j], "real numbers"),
        (lambda mask: mask, "expected a vector"),
        (lambda mask: mask.fill(0), "(?s)test_describing.py.*read-only"),
    ],
)
def test_a_fault_names_the_descriptor_and_the_clip(boxes, function, message):
    with pytest.raises(PluginError, match=message) as caught:
        benchbox.run(Descriptor.per_frame("faulty", function), dataset=boxes())
    assert "descriptor 'faulty' on clip p" in str(caught.value)
    assert "/clip_features.py" not in str(caught.value)


@pytest.mark.parametrize("mirroring", ["mirror", "face-right"])
@pytest.mark.slow
def test_mirrors_give_the_same_features_from_the_box_as_from_whole_frames(mirroring):
    sizes = set()
    whole = Filter("whole", lambda masks: sizes.add(masks.shape[1:]) or masks, mirrors=True)
    flags = {"dataset": "mannequin:people=1", "jobs": 1}
    features = [benchbox.features("meh", filter=chain, **flags)[0] for chain in ([mirroring], [whole, mirroring])]
    assert np.array_equal(*features)
    assert sizes == {(144, 180)}


def windows_of(dataset, **flags):
    table = benchbox.features(lambda masks: [1], dataset=dataset, **flags).windows
    return table[table["clip"] == "p0-tall-0"][["first", "last"]].values.tolist()


def test_no_sliding_window_spans_a_long_gap_of_blank_or_missing_frames(boxes):
    def with_blanks(at, count):
        return boxes(frames=30, edit=changed("p0-tall-0", lambda masks: np.insert(masks, [at] * count, False, axis=0)))

    assert windows_of(with_blanks(15, 12)) == [[0, 11], [6, 29], [12, 35], [30, 41]]
    assert windows_of(with_blanks(15, 13)) == [[0, 11], [28, 39]]
    assert windows_of(with_blanks(15, 13), windows="clip") == [[0, 42]]
    assert windows_of(with_blanks(25, 13), windows="sliding:length=26") == [[0, 24]]
    assert windows_of(boxes(frames=30, edit=lambda clip: replace(clip, breaks=(3, 17)))) == [[3, 14], [17, 28]]


def test_a_person_who_comes_back_is_turned_to_face_right_both_times():
    out = np.stack([np.roll(np.tri(30, 90, dtype=bool), 3 * frame, axis=1) for frame in range(12)])
    masks = np.concatenate([out, np.zeros((20, 30, 90), bool), out[..., ::-1]])
    dataset = benchbox.Dataset([benchbox.Clip("a", "p", "walk", masks.copy)])
    there, back = benchbox.features(lambda masks: masks.ravel(), dataset=dataset, filter="face-right").features
    assert np.array_equal(there, back)


@pytest.mark.parametrize("function", [lambda frames: [1], lambda seq: [1], lambda x: [1], lambda a, b, c: [1]])
def test_a_function_whose_argument_does_not_settle_its_scope_is_refused(boxes, function):
    with pytest.raises(InputError, match=r"one frame or a window.*per_frame"):
        benchbox.run(function, dataset=boxes())


def widening_clip(name, frames):
    """Frame t is a bar of width t + 1."""
    masks = np.tri(frames, 40, dtype=bool)[:, None].repeat(3, axis=1)
    return benchbox.Clip(name, name, "bar", masks.copy)


def test_still_shapes_share_batches_and_keep_their_own_features():
    batch_sizes = []

    def widths(masks):
        batch_sizes.append(len(masks))
        return np.array([[mask.shape[1] - 4] for mask in masks])

    clips = [benchbox.Clip(f"s{n}", f"s{n}", "bar", np.ones((1, 3, n), bool).copy) for n in range(1, 25)]
    descriptor = Descriptor.per_frame("widths", widths, batch_size=8)
    features = benchbox.features(descriptor, dataset=benchbox.Dataset(clips, task="shape"), jobs=1).features
    assert features.ravel().tolist() == list(range(1, 25))
    assert batch_sizes.count(8) == 2 and max(batch_sizes) == 8


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda masks: np.ones((len(masks) + 1, 2)), "features for 9 masks, not 8"),
        (lambda masks: [[mask.sum() / sum(map(np.sum, masks))] for mask in masks], "depend on the other masks"),
    ],
)
def test_a_batch_must_give_each_mask_a_row_of_its_own(boxes, function, message):
    with pytest.raises(PluginError, match=message):
        benchbox.features(Descriptor.per_frame("batched", function, batch_size=8), dataset=boxes())


@pytest.mark.parametrize("batch_size", [None, 2])
@pytest.mark.parametrize(
    ("frames", "expected"), [(3, [2, 2, 2, 5, 5, 5, 8, 8, 8]), (1, [5] * 9), (0, range(1, 10)), (20, range(1, 10))]
)
def test_other_frames_take_the_features_of_the_nearest_sampled_frame(batch_size, frames, expected):
    described = []

    def width(mask, *, frames=frames):
        if batch_size:
            described.extend(item.shape[1] - 4 for item in mask)
            return [[item.shape[1] - 4] for item in mask]
        described.append(mask.shape[1] - 4)
        return described[-1]

    descriptor = Descriptor.per_frame("width", width, batch_size=batch_size, max_frames=lambda frames: frames)
    assert benchbox.describe(descriptor, widening_clip("a", 9).load()).ravel().tolist() == list(expected)
    assert described == sorted(set(expected))


def test_frames_are_sampled_from_the_clip_and_not_from_its_padding():
    descriptor = Descriptor.per_frame("width", lambda mask: mask.shape[1] - 4, max_frames=2)
    [features] = benchbox.features(descriptor, dataset=benchbox.Dataset([widening_clip("a", 6)])).features
    assert features.tolist() == [2, 2, 2] + [5] * 9
