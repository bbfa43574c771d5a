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
    "retvi": "retvi_nb.methods.retvi:retvi",
}
DEFAULT_METHOD = "retvi"

Method = Callable[[Iterable[Frame], Size, Size], Iterator[Warp]]


def find_method(name: str | None, **options: Any) -> Method:
    """The named method with its options filled in. An option that is None is not given."""
    name = name or DEFAULT_METHOD
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    method = resolve_name(METHODS[name])
    accepted = list(inspect.signature(method).parameters)[3:]
    given = {option: value for option, value in options.items() if value is not None}
    if "device" not in accepted:  # any method may be told where to run; some have no choice
        given.pop("device", None)
    if unknown := sorted(given.keys() - accepted):
        raise ValueError(f"the method {name} has no option {', '.join(unknown)}")
    return partial(method, **given)
