"""Content-aware retargeting: frames -> plan -> render, with measures taken from the plan."""

import os
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retvi_nb.importance.choosing import importance_map
    from retvi_nb.plan.measures import measure
    from retvi_nb.plan.plan import Plan
    from retvi_nb.planning import make_plan
    from retvi_nb.retargeting import retarget

__all__ = ["Plan", "importance_map", "make_plan", "measure", "retarget"]

# ONNX Runtime reports its use to Microsoft, unless it finds this when it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Loaded on first use: the import stays instant, and training works without a video decoder.
_HOMES = {
    "Plan": "plan.plan",
    "importance_map": "importance.choosing",
    "make_plan": "planning",
    "measure": "plan.measures",
    "retarget": "retargeting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
