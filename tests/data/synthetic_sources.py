"""Writes the synthetic data sets and probe images from which a release's fixtures are made."""

import io
import itertools
import random
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset
from pydicom.uid import SecondaryCaptureImageStorage, generate_uid

#: The labels of each shape in the IRMA schemes 2005, 2006, 2007 and 2008.
IRMA_LABELS = {
    "circle": "1;1;1121-120-200-700;1121-120-200-700",
    "ellipse": "2;2;1121-220-230-700;1121-220-230-700",
    "square": "3;3;1121-120-914-700;1121-120-914-700",
    "triangle": "4;4;1123-127-500-000;1123-127-500-000",
}
SHAPES = list(IRMA_LABELS)
HIERARCHY = "parent,child\nround,circle\nround,ellipse\nangular,square\nangular,triangle\n"
ENCODINGS = ("plain.png", "signed.dcm", "monochrome1.dcm", "alpha.png")
IMAGES_PER_PATIENT = 4
MANIFEST = """\
title = "{title}"
synthetic = true
[[schemes]]
name = "shape"
[training]
labels = "training.csv"
images = "training.zip"
"""
PHASE = '[[phases]]\nname = "{0}"\nlabels = "{0}.csv"\nimages = "{0}.zip"\n'
PATIENT_OPTIONS = 'patient_column = "patient"\nkeep_ids = true\npublic_share = 0.5\n'


def draw_shape(shape, rng, *, is_filled=True, size=32):
    """Return a uint8 array of shape (size, size): 255 on the shape and 0 elsewhere."""
    image = Image.new("L", (size, size))
    x, y = (size * rng.uniform(0.4, 0.6) for _ in "xy")
    radius = size * rng.uniform(0.22, 0.38)
    canvas, options = ImageDraw.Draw(image), {"fill": 255 * is_filled, "outline": 255, "width": 2}
    if shape in ("circle", "ellipse"):
        height = radius if shape == "circle" else radius / 2
        canvas.ellipse((x - radius, y - height, x + radius, y + height), **options)
    else:
        side_count = 3 if shape == "triangle" else 4
        canvas.regular_polygon((x, y, radius), side_count, rng.uniform(-15, 15), **options)
    return np.asarray(image)


def encode_png(pixels):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def encode_gray_png(mask, rng):
    """Encode `mask` as a bright shape on a dark background, with random gray levels."""
    return encode_png(np.where(mask, rng.randint(160, 250), rng.randint(0, 60)).astype(np.uint8))


def encode_dicom(pixels, photometric_interpretation, bits_stored):
    dicom = Dataset()
    dicom.SOPClassUID, dicom.SOPInstanceUID = SecondaryCaptureImageStorage, generate_uid()
    dicom.set_pixel_data(pixels, photometric_interpretation, bits_stored)
    dicom.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def encode_image(mask, encoding, rng):
    """Encode `mask` in one of ENCODINGS. Only `alpha.png` shows a dark shape on white."""
    match encoding:
        case "signed.dcm":
            return encode_dicom(np.where(mask, 1000, -1000).astype(np.int16), "MONOCHROME2", 16)
        case "monochrome1.dcm":
            return encode_dicom(np.where(mask, 100, 4000).astype(np.uint16), "MONOCHROME1", 12)
        case "alpha.png":
            return encode_png(np.dstack([*[np.zeros_like(mask)] * 3, mask]))
    return encode_gray_png(mask, rng)


def write_split(directory, name, header, rows):
    """Write NAME.csv and NAME.zip. Each row is an image's bytes, file name and other cells."""
    directory.mkdir(parents=True, exist_ok=True)
    lines = [header, *(",".join(cells) for _, *cells in rows)]
    (directory / f"{name}.csv").write_text("\n".join(lines) + "\n")
    with zipfile.ZipFile(directory / f"{name}.zip", "w") as archive:
        for content, file_name, *_ in rows:
            archive.writestr(file_name, content)


def write_shapes(directory, rng):
    """Write files to upload: a hierarchical and a flat scheme, and two phases."""
    for name, count in (("training", 24), ("revealed", 40), ("open", 40)):
        rows = []
        for index in range(count):
            shape, style = SHAPES[index % 4], ("filled", "outline")[index // 4 % 2]
            mask = draw_shape(shape, rng, is_filled=style == "filled")
            rows.append((encode_gray_png(mask, rng), f"{name}-{index}.png", shape, style))
        write_split(directory, name, "image,shape,style", rows)
    (directory / "shape.csv").write_text(HIERARCHY)


def write_patients(directory, rng):
    """Write a blind challenge with a patient column, mixed-case ids and a Ladder phase."""
    image_numbers = itertools.count(34524)
    for name, patient_count in (("training", 4), ("intervals", 16), ("ladder", 16)):
        rows = []
        for patient_index in range(patient_count):
            shape = SHAPES[patient_index % 4]
            for _ in range(IMAGES_PER_PATIENT):
                image = Image.fromarray(draw_shape(shape, rng, size=24))
                image.save(buffer := io.BytesIO(), "JPEG", quality=rng.randint(5, 60))
                file_name = f"ISIC_{next(image_numbers):07d}.jpg"
                rows.append((buffer.getvalue(), file_name, shape, f"{name}-P{patient_index}"))
        write_split(directory, name, "image,shape,patient", rows)
    phases = "".join(PHASE.format(name) + PATIENT_OPTIONS for name in ("intervals", "ladder"))
    manifest = MANIFEST.format(title="Patients") + phases + "ladder = true\n"
    (directory / "challenge.toml").write_text(manifest)


def write_encodings(directory, rng):
    """Write a benchmark that has each shape in each of ENCODINGS, in training and in test."""
    for name in ("training", "test"):
        rows = [
            (
                encode_image(draw_shape(shape, rng), encoding, rng),
                f"{name}-{shape}-{encoding}",
                shape,
            )
            for shape, encoding in itertools.product(SHAPES, ENCODINGS)
        ]
        write_split(directory, name, "image,shape", rows)
    manifest = MANIFEST.format(title="Encodings") + PHASE.format("test")
    (directory / "challenge.toml").write_text(manifest)


def write_irma(directory, rng):
    """Write shapes with IRMA labels, in the layout of an IRMA release."""
    for name, image_ids in (("train", range(1000, 1016)), ("test", range(2000, 2012))):
        (directory / name).mkdir(parents=True)
        lines = ["image_id;05_class;06_class;07_irma_code;08_irma_code"]
        for image_id in image_ids:
            shape = SHAPES[image_id % 4]
            content = encode_gray_png(draw_shape(shape, rng, size=64), rng)
            (directory / name / f"{image_id}.png").write_bytes(content)
            lines.append(f"{image_id};{IRMA_LABELS[shape]}")
        (directory / f"synthetic_{name}_codes.csv").write_text("\n".join(lines) + "\n")


def write_sources(directory: Path) -> None:
    """Write one subdirectory of `directory` for each challenge, named by its slug."""
    rng = random.Random(0)
    write_shapes(directory / "shapes", rng)
    write_patients(directory / "patients", rng)
    write_encodings(directory / "encodings", rng)
    write_irma(directory / "irma", rng)


def write_probes(directory: Path) -> list[Path]:
    """Write an 8-bit gray PNG of each shape into `directory`, and return the paths."""
    rng = random.Random(1)
    directory.mkdir(parents=True)
    paths = [directory / f"{shape}.png" for shape in SHAPES]
    for path in paths:
        path.write_bytes(encode_gray_png(draw_shape(path.stem, rng, size=64), rng))
    return paths
