"""Streaming a video out, with the times, colour tags and sound of its source."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import av

from retvi_nb.media.sound import Sound
from retvi_nb.media.video_in import VideoReader, open_input
from retvi_nb.sizes import Size

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
PRESETS = (
    "ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow",
)  # fmt: skip
BT709 = LIMITED_RANGE = 1  # as FFmpeg numbers them
MAX_ENCODED_SIDE = 16_384


def encoder(suffix: str, size: Size, crf: int, preset: str) -> tuple[str, dict[str, str]]:
    """The codec and its options: H.264, or VP9 for WebM, which holds no H.264."""
    if not 0 <= crf <= 51:
        raise ValueError(f"crf must be from 0 (lossless) to 51 (worst), not {crf}")
    if preset not in PRESETS:
        raise ValueError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    if max(size) > MAX_ENCODED_SIDE:
        raise ValueError(f"the size {size} is past video's limit of {MAX_ENCODED_SIDE} a side")
    if suffix == ".webm":
        speed = str(len(PRESETS) - 1 - PRESETS.index(preset))
        return "libvpx-vp9", {"crf": str(crf), "b": "0", "cpu-used": speed, "row-mt": "1"}
    return "libx264", {"crf": str(crf), "preset": preset}


def write_video(
    frames: Iterable[av.VideoFrame],
    like: VideoReader,
    size: Size,
    path: Path,
    crf: int,
    preset: str,
) -> None:
    """No tag of the source is copied, so where a clip was filmed does not travel with it."""
    suffix = path.suffix.lower()
    codec, options = encoder(suffix, size, crf, preset)
    if like.container.streams.subtitles:
        warnings.warn(f"the subtitle tracks of {like.path} are left out", stacklevel=2)
    # The index goes first, so that a browser can play before it has the whole file.
    flags = {"movflags": "+faststart"} if FORMATS[suffix] in ("mp4", "mov") else {}
    with (
        av.open(str(path.absolute()), "w", FORMATS[suffix], container_options=flags) as output,
        open_input(like.path) as source,
    ):
        stream = cast(av.VideoStream, output.add_stream(codec, like.rate, options))
        settings = stream.codec_context
        settings.width, settings.height, settings.pix_fmt = *size, like.pixel_format
        stream.time_base = settings.time_base = like.time_base
        settings.thread_type = "AUTO"
        settings.color_range = LIMITED_RANGE
        settings.colorspace = BT709 if like.from_rgb else like.first.colorspace
        settings.color_primaries = like.first.color_primaries
        settings.color_trc = like.first.color_trc
        sound = Sound(source, output)
        durations: dict[
            int | None, int
        ] = {}  # encoders forget them, and the last frame needs its own

        def mux(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts, 0)
                output.mux(packet)

        for frame in frames:
            durations[frame.pts] = frame.duration
            mux(frame)
            sound.copy_until(frame.time or 0)
        mux(None)
        sound.finish()
