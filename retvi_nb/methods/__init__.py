"""The table of methods.

A method takes `(frames, source, target)` and then its own named options, and yields one `Warp` for
each frame. It may read a bounded number of frames ahead, so the same code plans arrays and streams.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import Any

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
}
DEFAULT_METHOD = "retvi"

Method = Callable[[Iterable[Frame], Size, Size], Iterator[Warp]]


def option_names(name: str) -> list[str]:
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    return list(inspect.signature(resolve_name(METHODS[name])).parameters)[3:]


def find_method(name: str | None, **options: Any) -> Method:
    """The named method with its options filled in. An option that is None is not given."""
    name = name or DEFAULT_METHOD
    accepted = option_names(name)
    given = {option: value for option, value in options.items() if value is not None}
    if "device" not in accepted:  # any method may be told where to run; some have no choice
        given.pop("device", None)
    if unknown := sorted(given.keys() - accepted):
        raise ValueError(f"the method {name} has no option {', '.join(unknown)}")
    return partial(resolve_name(METHODS[name]), **given)
