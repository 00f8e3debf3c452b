import io
import os
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets.folder import folder
from benchbox.datasets.formats.sources import File
from benchbox.datasets.formats.video import VideoReader
from benchbox.datasets.where import select_all

FORMS = {
    "h264.mp4": ("mp4", "libx264"),
    "h264.mkv": ("matroska", "libx264"),
    "h264.mts": ("mpegts", "libx264"),
    "vp8.webm": ("webm", "libvpx"),
    "vp8.ogv": ("ogg", "libvpx"),
    "mpeg4.avi": ("avi", "mpeg4"),
    "raw.avi": ("avi", "rawvideo", "bgr24"),
    "mpeg2.mpg": ("mpeg", "mpeg2video"),
    "wmv2.wmv": ("asf", "wmv2"),
    "png.mov": ("mov", "png", "rgb24"),
}


@pytest.fixture
def masks(make):
    return make.walker(frames=40)


def read(make, name, content):
    return make.read(make.write({name: content}) / name)


def remuxed(content, path, skip=0, shift=0, **options):
    """The same packets but the first `skip`, all `shift` frames earlier."""
    with av.open(io.BytesIO(content)) as source, av.open(str(path), "w", options=options) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux() if packet.size][skip:]:
            ticks = int(shift / 25 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - ticks, packet.dts - ticks, stream
            target.mux(packet)
    return path


@pytest.mark.parametrize("name", FORMS)
def test_whole_videos_give_every_frame_and_cut_off_ones_are_refused(make, masks, name):
    decoded = read(make, name, make.encoded(masks, *FORMS[name]))
    assert decoded.shape == masks.shape and make.overlap(decoded, masks) > 0.97
    whole = make.encoded(make.filmed(masks), *FORMS[name])
    for share in (0.3, 0.55, 0.8, 0.95):
        with pytest.raises(InputError, match=f"{name}.*cut off"):
            read(make, name, whole[: int(share * len(whole)) | 1])


def test_a_cut_off_mp4_with_its_index_first(make, masks, tmp_path):
    whole = remuxed(make.encoded(masks), tmp_path / "a.mp4", movflags="faststart")
    assert len(make.read(whole)) == 40
    with av.open(str(whole)) as video:
        between_frames = list(video.demux())[30].pos
    with pytest.raises(InputError, match="cut off"):
        read(make, "a.mp4", whole.read_bytes()[:between_frames])


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "mpeg4.avi"])
def test_a_varying_rate_gives_each_frame_once(make, masks, name):
    times = [*range(20), *range(60, 120, 3)]
    assert make.overlap(read(make, name, make.encoded(masks, *FORMS[name], times=times)), masks) > 0.97


def test_trimmed_videos_give_what_plays(make, masks, tmp_path):
    whole = make.encoded(masks, options={"x264-params": "keyint=10:scenecut=0:bframes=2"})
    edited = remuxed(whole, tmp_path / "a.mp4", shift=7)
    assert make.overlap(make.read(edited), masks[7:]) > 0.97
    reader = VideoReader(File(str(edited)))
    assert (reader.length, reader.fps) == (33, 25)
    assert make.overlap(make.read(remuxed(whole, tmp_path / "a.mts", skip=4)), masks[10:]) > 0.97


def test_a_declared_length_is_not_taken_for_the_frames(make, masks, tmp_path):
    """Sound that goes on longer, and a fine clock after remuxing, both make a header promise more."""

    def add_sound(stream):
        sound = stream.container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * 4), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        stream.container.mux(sound.encode(silence))

    assert make.overlap(read(make, "a.mkv", make.encoded(masks, "matroska", prepare=add_sound)), masks) > 0.97
    assert make.overlap(make.read(remuxed(make.encoded(masks, codec="mpeg4"), tmp_path / "a.avi")), masks) > 0.97


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_is_obeyed(make, masks, turns, mirrored):
    stored = np.rot90(masks[..., ::-1] if mirrored else masks, -turns, axes=(1, 2))
    video = make.encoded(stored, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    assert make.overlap(read(make, "a.mp4", video), masks) > 0.97


def test_pixel_aspect_is_obeyed(make, masks):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert make.overlap(read(make, "a.mp4", make.encoded(masks, prepare=anamorphic)), masks.repeat(2, 2)) > 0.97


@pytest.mark.parametrize(("pixels", "values"), [("gray", np.uint8([1, 200])), ("gray16le", np.uint16([1, 9000]))])
def test_labels_in_a_lossless_video(make, masks, pixels, values):
    labels = masks * values.repeat(24)[:, None]
    assert np.array_equal(read(make, "a.mkv", make.encoded(labels, "matroska", "ffv1", pixels)), masks)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only valid names")
def test_a_name_that_is_not_utf8(make, masks):
    root = make.write({os.fsdecode(b"ann/walk/caf\xe9.mp4"): make.encoded(masks)})
    assert make.overlap(folder(root, select_all).clips[0].load(), masks) > 0.97


def test_a_playlist_is_not_followed(make, masks):
    root = make.write({"a.mp4": make.encoded(masks), "b.avi": "ffconcat version 1.0\nfile a.mp4\n"})
    with pytest.raises(InputError, match=r"b\.avi"):
        make.read(root / "b.avi")


def test_recovery_points_are_not_taken_for_whole_frames(make):
    footage = make.filmed(make.walker(frames=80))
    content = make.encoded(footage, options={"x264-params": "intra-refresh=1:keyint=8:bframes=0:scenecut=0"})
    reader = VideoReader(File("a.mp4", content))
    assert reader.key_frame_count >= 5
    decoded_in_order = np.concatenate(list(reader.blocks()))
    sample = reader.sample(5)
    assert len(sample) == 5 and all((frame == decoded_in_order).all(axis=(1, 2, 3)).any() for frame in sample)


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_the_alpha_of_a_webm_is_its_mask(make, masks, tmp_path, codec):
    scene = make.filmed(np.zeros_like(masks[:8]))
    with av.open(str(tmp_path / "a.webm"), "w") as video:
        stream = video.add_stream(codec, 25, options={"auto-alt-ref": "0"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *masks.shape[1:], "yuva420p"
        for colours, mask in zip(scene, masks, strict=False):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.dstack([colours, mask * np.uint8(255)]), "rgba")))
        video.mux(stream.encode())
    assert make.overlap(make.read(tmp_path / "a.webm"), masks[:8]) > 0.95


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.mts", "mpeg4.avi"])
def test_frames_have_their_own_times(make, masks, name):
    times = [*range(20), *range(60, 120, 3)]
    reader = VideoReader(File(name, make.encoded(masks, *FORMS[name], times=times)))
    assert reader.frame_times() == pytest.approx(np.array([*times, 120]) / 25)


@pytest.mark.slow
def test_images_need_no_pyav(make, masks):
    code = "import sys, benchbox; benchbox.load('folder', data=sys.argv[1]); print(*sys.modules)"
    root = make.write(make.pngs("ann/walk/1", masks))
    assert "av" not in subprocess.check_output([sys.executable, "-c", code, root], text=True).split()
