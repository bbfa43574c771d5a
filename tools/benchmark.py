"""Time each method against its peer in one run, and write data/results/speed.csv.

Needs the `ffmpeg` command and a quiet machine. Inputs are the cockatoo sample, scaled and looped.
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from retvi_nb import make_plan, retarget
from retvi_nb.datasets.locations import RESULTS, SAMPLES
from retvi_nb.files import write_csv
from retvi_nb.methods import METHODS
from retvi_nb.plan.frames import Pixels
from retvi_nb.sizes import Size, target_size
from retvi_nb.teach.samples import sample_clip

CLIPS = [(5, Size(640, 360)), (60, Size(1920, 1080))]  # seconds, at 30 frames a second
ENCODER = ["-c:v", "libx264", "-crf", "20", "-preset", "veryfast", "-c:a", "copy"]
RETVI = Path(sys.executable).with_name("retvi")

Job = Callable[[], object]
Case = tuple[str, str, Job, dict[str, Job]]  # what is done, the peer's name, the peer, ours


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def file_cases(folder: Path) -> Iterator[Case]:
    source, out = folder / "in.mp4", folder / "out.mp4"
    for seconds, size in CLIPS:
        looped = ["-stream_loop", -1, "-i", SAMPLES / "cockatoo.mp4", "-t", seconds]
        scaled = f"scale={size.width}:{size.height},fps=30,format=yuv420p"
        run("ffmpeg", "-y", *looped, "-vf", scaled, *ENCODER, source)
        crop = "crop={}:{}".format(*target_size(size, aspect="9:16").even())
        peer = partial(run, "ffmpeg", "-y", "-i", source, "-vf", crop, *ENCODER, out)
        command = partial(run, RETVI, "retarget", source, out, "--aspect", "9:16", "--overwrite")
        function = partial(retarget, source, out, aspect="9:16", overwrite=True)
        name = f"{seconds} s of {size.height}p to 9:16"
        commands: dict[str, Job] = {m: partial(command, "--method", m) for m in METHODS}
        functions: dict[str, Job] = {m: partial(function, method=m) for m in METHODS}
        yield f"{name}, command", "ffmpeg crop", peer, commands
        yield f"{name}, function", "ffmpeg crop", peer, functions


def halved(frames: Pixels, method: str) -> Pixels:
    return make_plan(frames, width=frames.shape[2] // 2, method=method).render(frames)


def halved_by_pillow(frames: Pixels) -> Pixels:
    size, tent = (frames.shape[2] // 2, frames.shape[1]), Image.Resampling.BILINEAR
    return np.stack([np.asarray(Image.fromarray(frame).resize(size, tent)) for frame in frames])


def array_cases() -> Iterator[Case]:
    arrays = {
        "144 frames of 720p": sample_clip("cockatoo", 1280, 720)[:144],
        "A 12-megapixel photo": sample_clip("cockatoo", 4608, 2592, every=1000),
    }
    for name, frames in arrays.items():
        ours: dict[str, Job] = {method: partial(halved, frames, method) for method in METHODS}
        peer = partial(halved_by_pillow, frames)
        yield f"{name} to half width, in memory", "Pillow resize", peer, ours


def main() -> None:
    rows = []
    print(f"| Job | Peer | {' | '.join(METHODS)} |\n{'|---' * (len(METHODS) + 2)}|")
    with tempfile.TemporaryDirectory() as folder:
        for cases in (file_cases(Path(folder)), array_cases()):
            for case, peer_name, peer, ours in cases:
                # The better of two, so that compiling and loading count only where they recur.
                jobs = {peer_name: peer} | ours
                times = {n: min(timeit.repeat(job, number=1, repeat=2)) for n, job in jobs.items()}
                base = times[peer_name]
                rows += [
                    {"case": case, "method": name, "seconds": time, "times_peer": time / base}
                    for name, time in times.items()
                ]
                ratios = " | ".join(f"{times[name] / base:.1f}x" for name in ours)
                print(f"| {case} | {peer_name}, {base:.2g} s | {ratios} |", flush=True)
    write_csv(RESULTS / "speed.csv", rows)


if __name__ == "__main__":
    main()
