"""The measures of methods on clips, and the scores of importance maps on photos."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retvi_nb.datasets.clips import Clip, Footage, OwnClip, as_arrays
from retvi_nb.datasets.locations import FUSION_WEIGHTS, SHIPPED_WEIGHTS, WEIGHTS
from retvi_nb.files import write_csv, written_whole
from retvi_nb.importance.choosing import finder
from retvi_nb.importance.scores import map_scores
from retvi_nb.methods import MODELS, own_options
from retvi_nb.model.stored import about
from retvi_nb.plan.frames import Pixels
from retvi_nb.plan.measures import MEASURES, measure
from retvi_nb.plan.plan import Plan
from retvi_nb.planning import make_plan
from retvi_nb.progress import progress
from retvi_nb.quality.similarity import bds
from retvi_nb.quality.stability import stb
from retvi_nb.sizes import Size

Row = dict[str, Any]
COLUMNS = (*MEASURES, "bds", "stb", "stb_source", "intact_mirrored")
SLOW = ("seam",)  # measured on `subset` alone


def weights_hash(path: str | Path = SHIPPED_WEIGHTS) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def fingerprint(*parts: Any) -> str:
    """Changes whenever one of the arrays or plain values does."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = part.shape
        digest.update(f"{part!r};".encode())
    return digest.hexdigest()


class Journal:
    """A long run's rows so far, kept beside its CSV file under all that they depend on."""

    def __init__(self, out: Path) -> None:
        if out.is_dir():
            raise IsADirectoryError(f"{out} is a folder: name a CSV file")
        self.out, self.path = out, out.with_name(f".{out.name}.journal")
        self.code = fingerprint(*map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
        self.rows: dict[str, Row] = {}
        with suppress(FileNotFoundError, ValueError):  # without a journal to read, start afresh
            self.rows = json.loads(self.path.read_bytes())

    def row(self, compute: Callable[[], Row], *inputs: Any) -> Row:
        key = fingerprint(self.code, *inputs)
        if key not in self.rows:
            self.rows[key] = compute()
            with written_whole(self.path) as scratch:
                scratch.write_text(json.dumps(self.rows), encoding="utf-8")
        return self.rows[key]

    def finish(self, rows: Sequence[Row]) -> None:
        """Write the CSV file, with an empty cell for each NaN."""
        write_csv(self.out, [{k: "" if v != v else v for k, v in row.items()} for row in rows])
        self.path.unlink(missing_ok=True)


def sampled(length: int) -> NDArray[np.intp]:
    """The first three frames of every 24. Three in a row are enough for jitter."""
    return np.flatnonzero(np.arange(length) % 24 < 3)


def subset(frames: Pixels, masks: NDArray[Any]) -> tuple[Pixels, NDArray[Any], range]:
    """The sampled frames, their masks, and the cuts between them."""
    chosen = sampled(len(frames))
    return frames[chosen], masks[chosen], range(0, len(chosen), 3)


def options_for(method: str, options: dict[str, Any]) -> dict[str, Any]:
    """Those that the method takes. Weights go only where they replace a model of their kind."""
    own = own_options(method, options)
    given, model = own.pop("weights", None), own.get("importance", MODELS.get(method))
    if isinstance(model, str) and model in MODELS.values():
        fits = given and about(Path(given))["model"] == model
        own["weights"] = given if fits else WEIGHTS / f"{model}.safetensors"
    return own


def score(footage: Footage, method: str, size: Size, options: dict[str, Any]) -> Row:
    """Every measure of one method on one clip.

    `stb` reads the sampled frames and `bds` the first of each three, whatever the method.
    `intact_mirrored` scores the plan made from the mirrored clip on the clip as it is. A method
    that ignores the picture gets the same as `intact`; one that follows the subject gets less.
    """
    frames, masks, cuts, rate = footage
    chosen = sampled(len(frames))
    few, gaps = frames[chosen], tuple(i for i, t in enumerate(chosen) if i % 3 == 0 or t in cuts)
    if method in SLOW:
        frames, masks, cuts, chosen = few, masks[chosen], gaps, np.arange(len(few))
    options = {"rate": rate} | options
    plan = make_plan(frames, *size, method, **options)
    row: Row = measure(plan, masks, cuts)
    results = Plan(plan.source, [plan.warps[t] for t in chosen]).render(few)
    row["bds"] = float(np.mean(list(map(bds, few[::3], results[::3]))))
    row |= {"stb": stb(results, gaps), "stb_source": stb(few, gaps), "intact_mirrored": np.nan}
    if masks.any():
        mirrored = make_plan(frames[:, :, ::-1], *size, method, **options)
        row["intact_mirrored"] = measure(mirrored, masks, range(len(frames)))["intact"]
    return row | {"frames": len(frames)}


def evaluate(
    clips: Sequence[Clip | OwnClip],
    methods: Sequence[str],
    sizes: Sequence[Size],
    *,
    journal: Journal | None = None,
    **options: Any,
) -> list[Row]:
    """One row for each method, size and clip. Each option goes to the methods that take it."""
    own = {method: options_for(method, options) for method in methods}
    if (given := options.get("weights")) and given not in (o.get("weights") for o in own.values()):
        model = about(Path(given))["model"]
        raise ValueError(f"{given} holds a {model} model, which none of these methods would use")
    hashes = {method: weights_hash(o["weights"]) for method, o in own.items() if "weights" in o}
    rows = []
    for clip in progress(clips, "Measuring", "clip"):
        footage = clip.read() if isinstance(clip, OwnClip) else Footage(*as_arrays(clip))
        data = journal and fingerprint(*footage)
        for method, size in product(own, dict.fromkeys(sizes)):
            weights = hashes.get(method, "")
            compute = partial(score, footage, method, size, own[method])
            inputs = data, method, size, weights, *chain(*sorted(own[method].items()))
            found = journal.row(compute, *inputs) if journal else compute()
            row = {"method": method, **size._asdict(), "sequence": clip.name}
            rows.append(row | found | {"weights": weights})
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


def _number(value: Any) -> float:
    return np.nan if value == "" else float(value)


def means(rows: Iterable[Row], columns: Sequence[str] = COLUMNS) -> dict[str, float]:
    """Each measure's mean over the clips where it is defined."""
    table = np.ma.masked_invalid([[_number(row[name]) for name in columns] for row in rows])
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
        cells = ("" if np.isnan(v) else f"{v:.3f}" for v in means(group, columns).values())
        lines.append(" | ".join([label, *cells]))
    return "\n".join(f"| {line} |" for line in lines)
