import errno
import io

import numpy as np
import pytest
from scipy.io import savemat

from benchbox import InputError
from benchbox.datasets.formats import limits


def npz(*arrays, **named):
    np.savez_compressed(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def mat(**variables):
    savemat(file := io.BytesIO(), variables, do_compression=True)
    return file.getvalue()


def cells(frames):
    array = np.empty(len(frames), object)
    array[:] = list(frames)
    return array


def rgb(masks):
    return masks[..., None] * np.uint8([0, 0, 200])


FORMS = {
    "one.npz": npz,
    "with facts.npz": lambda masks: npz(masks=masks, fps=25, boxes=np.ones((len(masks), 4))),
    "each frame.npz": lambda masks: npz(*masks),
    "each frame, named.npz": lambda masks: npz(**{f"f{t}": masks[t, None] for t in reversed(range(len(masks)))}),
    "channel first.npz": lambda masks: npz(masks[:, None]),
    "channel last.npz": lambda masks: npz(masks[..., None]),
    "batch.npz": lambda masks: npz(masks[None, :, None]),
    "colours first.npz": lambda masks: npz(rgb(masks).transpose(0, 3, 1, 2)),
    "time last.mat": lambda masks: mat(masks=masks.transpose(1, 2, 0), fps=25, name="walk"),
    "channel.mat": lambda masks: mat(masks=masks.transpose(1, 2, 0)[:, :, None] * 1.0),
    "colours.mat": lambda masks: mat(video=rgb(masks).transpose(1, 2, 3, 0)),
    "cells.mat": lambda masks: mat(frames=cells(masks)),
}


@pytest.mark.parametrize("step", [0, 3])
@pytest.mark.parametrize("name", FORMS)
def test_containers_and_axes(make, name, step):
    masks = make.walker(frames=12, step=step)
    assert np.array_equal(make.read(make.write({name: FORMS[name](masks)}) / name), masks)


@pytest.mark.parametrize("step", [0, 1, 3])
@pytest.mark.parametrize("length", [12, 48, 200])
def test_time_on_the_wrong_axis_is_refused(make, step, length):
    masks = make.walker(frames=length, step=step)
    masks[:3] = False
    for name, content in {"a.npy": make.npy(masks.transpose(1, 2, 0)), "a.mat": mat(masks=masks)}.items():
        with pytest.raises(InputError, match=f"{name}: the time axis .* is unclear"):
            make.read(make.write({name: content}) / name)


@pytest.mark.parametrize(("time_axis", "position"), [("last", 2), (-1, 2), (1, 1), ("first", 0), (0, 0)])
def test_the_user_may_name_the_time_axis(make, time_axis, position):
    masks = make.walker(frames=12)
    stored = np.moveaxis(masks, 0, position)
    for name, content in {"a.npy": make.npy(stored), "a.npz": npz(stored), "a.mat": mat(masks=stored)}.items():
        assert np.array_equal(make.read(make.write({name: content}) / name, time_axis=time_axis), masks)


def test_bad_files_are_named(make, monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_BYTES", 10**5)
    masks, long = make.walker(), make.walker(frames=40)
    cases = {
        "two.npz": (npz(masks=masks, depth=masks), "one array of frames, but holds masks, depth"),
        "none.mat": (mat(fps=25, name="walk"), "one array of frames"),
        "sizes.npz": (npz(masks[0], masks[1, :9]), "one size"),
        "objects.npz": (npz(cells(masks)), "not a whole"),
        "cut.npz": (npz(masks)[:-30], "truncated"),
        "long.npz": (npz(long), "over the limit"),
        "long.mat": (mat(masks=long.transpose(1, 2, 0)), "over the limit"),
    }
    for name, (content, cause) in cases.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            make.read(make.write({name: content}) / name)


def test_a_memory_cap_is_named(make, monkeypatch):
    def capped(*_, **__):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr("mmap.mmap", capped)
    with pytest.raises(InputError, match=r"a\.npy does not fit in the memory"):
        make.read(make.write({"a.npy": make.npy(make.walker())}) / "a.npy")
