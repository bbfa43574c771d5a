"""DUTS-TR: photos with the subject marked, which teach the CFA more objects than DAVIS has."""

from pathlib import Path

from retvi_nb.datasets.clips import StoredClip, jpegs, stored_clip


def duts(folder: Path) -> list[StoredClip]:
    root = folder / "DUTS-TR"
    photos = jpegs(root / "DUTS-TR-Image")
    if not photos:
        raise FileNotFoundError(f"no DUTS-TR in {root}: run `retvi download duts`")
    return [stored_clip(photo.stem, [photo], root / "DUTS-TR-Mask") for photo in photos]
