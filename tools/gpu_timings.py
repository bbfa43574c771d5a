"""Time RETVI and RETVI+ on a GPU and on its machine's CPU, in one run.

Writes data/results/speed-gpu.csv. The job is the RETVI paper's: 144 frames of 1280x720 to half
width, in memory. Rendering is on the CPU either way.
"""

import os
import timeit
from functools import partial
from itertools import product

import torch

from retvi_nb import make_plan
from retvi_nb.datasets.locations import RESULTS
from retvi_nb.files import write_csv
from retvi_nb.teach.samples import sample_clip


def main() -> None:
    frames, rows = sample_clip("cockatoo", 1280, 720)[:144], []
    machine = f"{torch.cuda.get_device_name()} with {os.cpu_count()} CPU cores"
    for method, device in product(("retvi", "retvi-plus"), ("cpu", "cuda")):
        planning = partial(make_plan, frames, 640, method=method, device=device)
        jobs = {"plan_ms": planning, "render_ms": partial(planning().render, frames)}
        times = {n: min(timeit.repeat(job, number=1, repeat=3)) for n, job in jobs.items()}
        row = {name: 1000 * seconds / len(frames) for name, seconds in times.items()}
        rows.append({"method": method, "device": device, **row, "machine": machine})
        print(rows[-1])
    write_csv(RESULTS / "speed-gpu.csv", rows)


if __name__ == "__main__":
    main()
