"""The plan measures of methods on DAVIS."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from retvi_nb.datasets.clips import Clip, as_arrays
from retvi_nb.datasets.locations import SHIPPED_WEIGHTS
from retvi_nb.plan.measures import MEASURES, measure
from retvi_nb.planning import make_plan
from retvi_nb.progress import progress
from retvi_nb.sizes import Size

Row = dict[str, Any]
COLUMNS = (*MEASURES, "intact_mirrored")


def weights_hash(path: str | Path = SHIPPED_WEIGHTS) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def evaluate(
    clips: Sequence[Clip], methods: Sequence[str], sizes: Sequence[Size], **options: Any
) -> list[Row]:
    """One row for each method, size and clip. `options` go to `retvi`.

    `intact_mirrored` scores the plan made from the mirrored clip on the clip as it is. A method
    that ignores the picture gets the same as `intact`; one that follows the subject gets less.
    """
    rows = []
    for clip in progress(clips, "Measuring", "clip"):
        frames, masks = as_arrays(clip)
        for method, size in product(methods, sizes):
            own = options if method == "retvi" else {}
            plan = make_plan(frames, *size, method, **own)
            row: Row = {"method": method, **size._asdict(), "sequence": clip.name}
            row |= measure(plan, masks)
            mirrored = make_plan(frames[:, :, ::-1], *size, method, **own)
            row["intact_mirrored"] = measure(mirrored, masks)["intact"]
            if method == "retvi":
                row["weights"] = weights_hash(own.get("weights", SHIPPED_WEIGHTS))
            rows.append(row)
    return sorted(rows, key=lambda row: (methods.index(row["method"]), row["width"]))


def means(rows: Iterable[Row]) -> dict[str, float]:
    """Each measure's mean over the clips where it is defined."""
    table = np.ma.masked_invalid([[float(row[name]) for name in COLUMNS] for row in rows])
    return dict(zip(COLUMNS, table.mean(0).filled(np.nan).tolist(), strict=True))


def summary(rows: Sequence[Row]) -> str:
    """A Markdown table with one line for each method and size."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(f"{row['method']:<6} | {row['width']}x{row['height']}", []).append(row)
    lines = [f"method | target  | {' | '.join(COLUMNS)}", " | ".join(["---"] * (len(COLUMNS) + 2))]
    for label, group in groups.items():
        lines.append(" | ".join([label, *(f"{value:.3f}" for value in means(group).values())]))
    return "\n".join(f"| {line} |" for line in lines)
