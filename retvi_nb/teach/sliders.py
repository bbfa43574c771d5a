"""A slider that works with a kernel (ipywidgets) and without one (drawn in advance)."""

import html
from collections.abc import Callable, Sequence

import ipywidgets
from IPython.display import display
from matplotlib.figure import Figure

from retvi_nb.teach.figures import encode, image_tag

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
_ON_INPUT = (
    "this.closest('div').querySelectorAll('[data-value]').forEach((picture, i) => {"
    "picture.hidden = i != this.value;"
    "if (!picture.hidden) this.nextElementSibling.value = picture.dataset.value})"
)


def live_slider(
    draw: Callable[[float], Figure], label: str, values: Sequence[float], start: float
) -> ipywidgets.VBox:
    """Redraws on every move, so it also reaches the numbers between `values`."""
    low, high = min(values), max(values)
    whole = all(isinstance(value, int) for value in values)
    kind, step = (
        (ipywidgets.IntSlider, 1) if whole else (ipywidgets.FloatSlider, (high - low) / 100)
    )
    control = kind(start, min=low, max=high, step=step, description=label, continuous_update=False)
    picture = ipywidgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})

    def redraw(_: object = None) -> None:
        picture.format, picture.value = encode(draw(control.value))

    control.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([control, picture])


def static_slider(
    draw: Callable[[float], Figure], label: str, values: Sequence[float], start: float, alt: str
) -> str:
    """HTML with one picture for each value, of which the slider shows one."""
    pictures = "".join(
        f'<div data-value="{value:g}"{" hidden" * (value != start)}>'
        f"{image_tag(draw(value), f'{alt} ({label} = {value:g})')}</div>"
        for value in values
    )
    return (
        f'<div><label>{html.escape(label)} <input type="range" min="0" max="{len(values) - 1}" '
        f'value="{values.index(start)}" autocomplete="off" style="vertical-align:middle" '
        f'oninput="{_ON_INPUT}"> <output>{start:g}</output></label>{pictures}</div>'
    )


def slider(
    draw: Callable[[float], Figure], label: str, values: Sequence[float], start: float, alt: str
) -> None:
    """Show `draw(value)` under a slider. One output holds both kinds, and the viewer picks."""
    live = live_slider(draw, label, values, start)
    bundle = {
        WIDGET_MIME: {"version_major": 2, "version_minor": 0, "model_id": live.model_id},
        "text/html": static_slider(draw, label, values, start, alt),
        "text/plain": alt,
    }
    display(bundle, raw=True)
