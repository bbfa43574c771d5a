"""The table of methods.

A method takes `(frames, source, target)` and then its own named options, and yields one `Warp` for
each frame. It may read a bounded number of frames ahead, so the same code plans arrays and streams.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from retvi_nb.model.stored import about
from retvi_nb.plan.frames import Frame
from retvi_nb.plan.warp import Warp
from retvi_nb.sizes import Size

# By name, so that a crop never waits for PyTorch to load.
METHODS = {
    "scale": "retvi_nb.methods.baselines:scale",
    "crop": "retvi_nb.methods.baselines:crop",
    "pad": "retvi_nb.methods.baselines:pad",
    "seam": "retvi_nb.methods.seam:seam",
    "patch": "retvi_nb.methods.patch:patch",
    "retvi": "retvi_nb.methods.retvi:retvi",
    "retvi-plus": "retvi_nb.methods.plus:retvi_plus",
}
# The methods that look at the picture, best first, and the model that each one's weights hold.
MODELS = {"retvi-plus": "plus", "retvi": "retvi", "patch": "fusion", "seam": "fusion"}
DEFAULT_METHOD = next(iter(MODELS))
FACTS = ("device", "rate")  # any method may be told these; some have no use for them

Method = Callable[[Iterable[Frame], Size, Size], Iterator[Warp]]


def own_options(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the method can use. An option that is None is not given."""
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    accepted = list(inspect.signature(resolve_name(METHODS[name])).parameters)[3:]
    return {k: v for k, v in options.items() if k in accepted and v is not None}


def takes_weights(name: str, weights: str | Path) -> bool:
    return about(Path(weights))["model"] == MODELS.get(name)


def find_method(name: str | None, **options: Any) -> Method:
    """The named method with its options filled in. With no name, the best that takes them all."""
    if options.get("device") not in (None, "cpu"):  # wrong for any method, if it is not there
        resolve_name("retvi_nb.model.devices:pick_device")(options["device"])
    asked = {k for k, v in options.items() if v is not None and k not in FACTS}
    able = (
        method
        for method in MODELS
        if asked <= own_options(method, options).keys()
        and ("weights" not in asked or takes_weights(method, options["weights"]))
    )
    name = name or next(able, DEFAULT_METHOD)
    own = own_options(name, options)
    if unknown := sorted(asked - own.keys()):
        raise ValueError(f"the method {name} has no option {', '.join(unknown)}")
    return partial(resolve_name(METHODS[name]), **own)
