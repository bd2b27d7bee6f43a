"""Generates a small non-medical challenge: classify each image's shape and fill style.

    python examples/shapes.py shapes
    irmaboard publish shapes --slug shapes

The same files can be uploaded on the site.
"""

import io
import math
import random
import sys
import zipfile
from pathlib import Path

from PIL import Image, ImageDraw

#: Each shape's parent in the hierarchy, its vertex count, and its ratio of height to width.
SHAPES = {
    "circle": ("round", 48, 1.0),
    "ellipse": ("round", 48, 0.55),
    "triangle": ("angular", 3, 1.0),
    "square": ("quadrilateral", 4, 1.0),
    "rectangle": ("quadrilateral", 4, 0.5),
}
SPLIT_SIZES = {"training": 200, "validation": 100, "final": 100}
CHALLENGE = """\
title = "Shapes"
description = "Say which **shape** each image shows, and whether it is filled."
time_zone = "Europe/Berlin"
synthetic = true

[[schemes]]
name = "shape"
hierarchy = "shape.csv"

[[schemes]]
name = "style"

[training]
labels = "training.csv"
images = "training.zip"

[[phases]]
name = "validation"
labels = "validation.csv"
images = "validation.zip"

[[phases]]
name = "final"
labels = "final.csv"
images = "final.zip"
opens = 2099-01-01
public_share = 0
total_quota = 3
"""


def draw_shape(shape: str, style: str, rng: random.Random) -> bytes:
    """Return a JPEG of `shape` in `style`, with a random size, rotation, position and colors."""
    _, vertex_count, aspect = SHAPES[shape]
    radius, rotation = rng.uniform(22, 38), rng.gauss(0, 0.25)
    center = complex(rng.gauss(48, 3), rng.gauss(48, 3))
    points = []
    for vertex_index in range(vertex_count):
        angle = 2 * math.pi * (vertex_index + 0.5) / vertex_count
        point = complex(math.sin(angle), aspect * math.cos(angle)) * radius
        point = center + point * complex(math.cos(rotation), math.sin(rotation))
        points.append((point.real, point.imag))
    background, foreground = (tuple(rng.randint(low, low + 70) for _ in "rgb") for low in (180, 20))
    image = Image.new("RGB", (96, 96), background)
    ImageDraw.Draw(image).polygon(points, foreground if style == "filled" else None, foreground, 3)
    image.save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


def write_dataset(directory: Path) -> None:
    """Write the challenge's manifest, hierarchy, label tables and image zips to `directory`."""
    rng = random.Random(0)
    directory.mkdir(parents=True, exist_ok=True)
    edges = [
        "angular,quadrilateral",
        *(f"{parent},{name}" for name, (parent, *_) in SHAPES.items()),
    ]
    (directory / "shape.csv").write_text("\n".join(["parent,child", *edges, ""]))
    (directory / "challenge.toml").write_text(CHALLENGE)
    for name, image_count in SPLIT_SIZES.items():
        rows = ["image,shape,style"]
        with zipfile.ZipFile(directory / f"{name}.zip", "w") as archive:
            for index in range(image_count):
                shape, style = rng.choice(list(SHAPES)), rng.choice(["filled", "outline"])
                file_name = f"{name}-{shape}-{index}.jpg"
                archive.writestr(file_name, draw_shape(shape, style, rng))
                rows.append(f"{file_name},{shape},{style}")
        (directory / f"{name}.csv").write_text("\n".join([*rows, ""]))


if __name__ == "__main__":
    write_dataset(Path(sys.argv[1] if len(sys.argv) > 1 else "shapes"))
