"""Carrying every audio track across: copied where the container allows, else converted."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer, OutputContainer

# What players accept in each container, which is less than FFmpeg would write into it.
_PLAYABLE = {"mp4": {"aac", "mp3", "ac3", "eac3", "alac"}, "webm": {"opus", "vorbis"}}
_PLAYABLE["mov"] = _PLAYABLE["mp4"] | {"pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"}
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 8: "7.1"}


class Sound:
    """Reads its own handle on the input, so that it can follow the video's clock."""

    def __init__(self, source: InputContainer, output: OutputContainer) -> None:
        self.output = output
        self.tracks: dict[int, av.AudioStream] = {}
        self.converted: set[int] = set()
        playable = _PLAYABLE.get(output.format.name, output.supported_codecs)
        streams: list[Any] = []
        for stream in source.streams.audio:
            if stream.codec_context is None:  # such as an iPhone's spatial track, beside its stereo
                warnings.warn(
                    f"audio track {stream.index} has an unknown codec: left out", stacklevel=2
                )
                continue
            if stream.codec_context.codec.canonical_name in playable:
                track = output.add_stream_from_template(stream, opaque=True)
            else:
                codec = "libopus" if output.format.name == "webm" else "aac"
                layout = _LAYOUTS.get(stream.codec_context.channels, "stereo")
                track = output.add_stream(codec, 48_000, layout=layout)  # type: ignore[assignment]
                track.codec_context.bit_rate = 80_000 * track.codec_context.channels
                self.converted.add(stream.index)
            track.disposition = stream.disposition
            if stream.language:
                track.metadata["language"] = stream.language
            self.tracks[stream.index] = track
            streams.append(stream)
        self.packets: Iterator[av.Packet] = source.demux(streams) if streams else iter(())
        self.time = -math.inf

    def copy_until(self, seconds: float) -> None:
        while self.time <= seconds and (packet := next(self.packets, None)) is not None:
            index = packet.stream_index
            if packet.dts is not None and packet.time_base:
                self.time = float(packet.dts * packet.time_base)
            if index in self.converted:
                with suppress(av.InvalidDataError):  # a damaged packet is a click, not a failure
                    for frame in packet.decode():
                        self.output.mux(self.tracks[index].encode(frame))
            elif packet.size:
                packet.stream = self.tracks[index]
                self.output.mux(packet)

    def finish(self) -> None:
        self.copy_until(math.inf)
        for index in self.converted:
            self.output.mux(self.tracks[index].encode(None))
