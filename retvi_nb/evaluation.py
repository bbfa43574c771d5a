"""The plan measures of methods on DAVIS, and the scores of importance maps on ECSSD."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retvi_nb.datasets.clips import Clip, as_arrays
from retvi_nb.datasets.locations import FUSION_WEIGHTS, SHIPPED_WEIGHTS, WEIGHTS
from retvi_nb.importance.choosing import finder
from retvi_nb.importance.scores import map_scores
from retvi_nb.methods import MODELS, own_options, takes_weights
from retvi_nb.plan.frames import Pixels
from retvi_nb.plan.measures import MEASURES, measure
from retvi_nb.planning import make_plan
from retvi_nb.progress import progress
from retvi_nb.sizes import Size

Row = dict[str, Any]
COLUMNS = (*MEASURES, "intact_mirrored")
SLOW = ("seam",)  # measured on `subset` alone


def weights_hash(path: str | Path = SHIPPED_WEIGHTS) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def subset(frames: Pixels, masks: NDArray[Any]) -> tuple[Pixels, NDArray[Any], range]:
    """The first three frames of every 24, which is enough for jitter, and the cuts between."""
    chosen = np.arange(len(frames)) % 24 < 3
    return frames[chosen], masks[chosen], range(0, chosen.sum(), 3)


def options_for(method: str, options: dict[str, Any]) -> dict[str, Any]:
    """Those that the method takes. Weights go only where they replace a model of their kind."""
    own = own_options(method, options)
    given = own.pop("weights", None)
    if method in MODELS and own.get("importance", MODELS[method]) == MODELS[method]:
        fits = given and takes_weights(method, given)
        own["weights"] = given if fits else WEIGHTS / f"{MODELS[method]}.safetensors"
    return own


def evaluate(
    clips: Sequence[Clip], methods: Sequence[str], sizes: Sequence[Size], **options: Any
) -> list[Row]:
    """One row for each method, size and clip. Each option goes to the methods that take it.

    `intact_mirrored` scores the plan made from the mirrored clip on the clip as it is. A method
    that ignores the picture gets the same as `intact`; one that follows the subject gets less.
    """
    own = {method: options_for(method, options) for method in methods}
    hashes = {m: {"weights": weights_hash(own[m]["weights"])} for m in own if "weights" in own[m]}
    rows = []
    for clip in progress(clips, "Measuring", "clip"):
        whole = as_arrays(clip)
        for method, size in product(methods, sizes):
            frames, masks, cuts = subset(*whole) if method in SLOW else (*whole, range(0))
            row: Row = {"method": method, **size._asdict(), "sequence": clip.name}
            row |= measure(make_plan(frames, *size, method, **own[method]), masks, cuts)
            mirrored = make_plan(frames[:, :, ::-1], *size, method, **own[method])
            row["intact_mirrored"] = measure(mirrored, masks)["intact"]
            rows.append(row | hashes.get(method, {}))
    return sorted(rows, key=lambda row: (methods.index(row["method"]), row["width"]))


def evaluate_maps(
    photos: Sequence[Clip],
    maps: Sequence[str],
    weights: str | Path | None = None,
    device: str | None = None,
) -> list[Row]:
    """One row for each importance map."""
    rows, weights = [], weights or FUSION_WEIGHTS
    for name in maps:
        find = finder(name, weights if name == "fusion" else None, device)
        row = {"map": name, **map_scores(find, progress(photos, name, "photo"))}
        rows.append(row | ({"weights": weights_hash(weights)} if name == "fusion" else {}))
    return rows


def means(rows: Iterable[Row], columns: Sequence[str] = COLUMNS) -> dict[str, float]:
    """Each measure's mean over the clips where it is defined."""
    table = np.ma.masked_invalid([[float(row[name]) for name in columns] for row in rows])
    return dict(zip(columns, table.mean(0).filled(np.nan).tolist(), strict=True))


def summary(
    rows: Sequence[Row],
    labels: Sequence[str] = ("method", "target"),
    columns: Sequence[str] = COLUMNS,
) -> str:
    """A Markdown table of means, with one line for each combination of the labels."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        named = row | {"target": f"{row.get('width')}x{row.get('height')}"}
        groups.setdefault(" | ".join(named[label] for label in labels), []).append(row)
    lines = [" | ".join([*labels, *columns]), " | ".join(["---"] * (len(labels) + len(columns)))]
    for label, group in groups.items():
        lines.append(" | ".join([label, *(f"{v:.3f}" for v in means(group, columns).values())]))
    return "\n".join(f"| {line} |" for line in lines)
