"""Writes chest phantoms with any number of findings each, for a multi-label challenge."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from irmaboard.demo.phantoms.canvas import Canvas, FieldOfView
from irmaboard.demo.phantoms.chest import draw_frontal
from irmaboard.demo.phantoms.exposure import Acquisition, render_radiograph
from irmaboard.demo.phantoms.shapes import make_oval

#: The probability of each finding. The findings are independent.
FINDING_PREVALENCES = {"cardiomegaly": 0.35, "effusion": 0.3, "opacity": 0.3, "mass": 0.2}
_ACQUISITION = Acquisition(FieldOfView(50, 50, 98, 94), pose_jitter=0.5)
# Drawing the anatomy takes most of the time, so several images share it.
_IMAGES_PER_PATIENT = 4


def write_findings_split(directory: Path, split: str, *, image_count: int, seed: int) -> None:
    """Write the multi-hot table `SPLIT.csv` and the images `SPLIT/ID.png` under `directory`."""
    rng = np.random.default_rng(seed)
    (directory / split).mkdir(parents=True)
    lines = [",".join(["image_id", *FINDING_PREVALENCES])]
    for number, (canvas, findings) in enumerate(islice(_generate_chests(rng), image_count), 1):
        _, png = cv2.imencode(".png", render_radiograph(canvas, _ACQUISITION, rng))
        image_id = f"{split}-{number:03}"
        (directory / split / f"{image_id}.png").write_bytes(png.tobytes())
        lines.append(
            ",".join([image_id, *(str(int(findings[name])) for name in FINDING_PREVALENCES)])
        )
    (directory / f"{split}.csv").write_text("\n".join(lines) + "\n", encoding="ascii")


def _generate_chests(rng: np.random.Generator) -> Iterator[tuple[Canvas, dict[str, bool]]]:
    """Yield chests and their findings without end. The next chest overwrites the canvas."""
    while True:
        canvas = Canvas(_ACQUISITION.field, rng)
        has_cardiomegaly = canvas.sample_bool(FINDING_PREVALENCES["cardiomegaly"])
        draw_frontal(canvas, lung_height=60, heart_size=1.25 if has_cardiomegaly else 0.95, haze=0)
        anatomy = canvas.attenuation
        for _ in range(_IMAGES_PER_PATIENT):
            canvas.attenuation = anatomy.copy()
            lung_findings = {
                name: canvas.sample_bool(FINDING_PREVALENCES[name])
                for name in ("effusion", "opacity", "mass")
            }
            _draw_lung_findings(canvas, **lung_findings)
            yield canvas, {"cardiomegaly": has_cardiomegaly} | lung_findings


def _draw_lung_findings(canvas: Canvas, *, effusion: bool, opacity: bool, mass: bool) -> None:
    effusion_x, opacity_x, mass_x = canvas.rng.choice([26, 74], 3)
    if effusion:
        canvas.draw_organ(make_oval(effusion_x, 74, 16, canvas.sample_uniform(14, 4)), density=0.6)
    if opacity:
        outline = make_oval(opacity_x, canvas.sample_uniform(42, 8), 10, 11)
        canvas.draw_texture(outline, density=0.16, grain=2, blur=3)
    if mass:
        radius = canvas.sample_uniform(4.5, 1)
        outline = make_oval(mass_x, canvas.sample_uniform(32, 5), radius, radius)
        canvas.draw_shadow(outline, density=0.25)
