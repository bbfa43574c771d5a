"""The switches between the network as printed and the network that works."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """Defaults are the shipped model's. They are stored with the weights."""

    gates: tuple[int, ...] = (4, 5, 6)  # levels of the CFA that have an ED-gate
    global_view: bool = True  # each cell of Q also sees where the subject is in the whole frame
    unit: float = 1.0  # the shift of Eq. 6 in frame widths; 0.5 reads it in [-1, 1] coordinates
    vertical: bool = False  # pixels also move along the side that is not resized
    scale_first: bool = True  # when enlarging, the field corrects plain scaling
    keep_inside: bool = True  # rows that reach past the frame are slid back into it
    smoothing: float = 4.0  # Gaussian sigma, in frames, of Q over time when planning a clip

    def __post_init__(self) -> None:
        if not set(self.gates) <= set(range(1, 7)):
            raise ValueError(f"gates must be levels from 1 to 6, not {self.gates}")
        for name, most in {"unit": 4, "smoothing": 30}.items():
            if not 0 <= getattr(self, name) <= most:
                raise ValueError(f"{name} must be from 0 to {most}, not {getattr(self, name)}")


AS_PRINTED = Design(
    global_view=False, unit=0.5, vertical=True, scale_first=False, keep_inside=False, smoothing=0.0
)
