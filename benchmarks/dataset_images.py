"""Images per second from `load_dataset`, against an open ZipFile and Pillow.

python -m benchmarks.dataset_images
"""

import io
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import irmaboard

IMAGE_COUNT, REPEAT_COUNT = 100, 5


def write_dataset(directory: Path, size: int) -> None:
    """Write noisy gradients of `size` x `size` gray pixels, as PNG files in one zip."""
    random = np.random.default_rng(0)
    with zipfile.ZipFile(directory / "images.zip", "w") as archive:
        for number in range(IMAGE_COUNT):
            pixels = np.linspace(0, 240, size) + random.integers(0, 8, (size, size))
            Image.fromarray(pixels.astype(np.uint8)).save(png := io.BytesIO(), "PNG")
            archive.writestr(f"{number}.png", png.getvalue())
    rows = "".join(f"{number},{'ab'[number % 2]}\n" for number in range(IMAGE_COUNT))
    (directory / "labels.csv").write_text(f"image_id,label\n{rows}")
    (directory / "challenge.toml").write_text('[training]\nlabels = "labels.csv"\n')


def read_with_pillow(archive: zipfile.ZipFile, number: int) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(archive.read(f"{number}.png"))))


def measure_rate(read_image: Callable[[int], object]) -> float:
    """Return the images per second of CPU time in the fastest of `REPEAT_COUNT` passes."""
    durations = []
    for _ in range(REPEAT_COUNT):
        start = time.process_time()
        for number in range(IMAGE_COUNT):
            read_image(number)
        durations.append(time.process_time() - start)
    return IMAGE_COUNT / min(durations)


def main() -> None:
    for size in (64, 512):
        with tempfile.TemporaryDirectory() as name:
            write_dataset(directory := Path(name), size)
            rate = measure_rate(irmaboard.load_dataset(directory).train.images.__getitem__)
            with zipfile.ZipFile(directory / "images.zip") as archive:
                reference = measure_rate(partial(read_with_pillow, archive))
        print(f"{size} x {size}: {rate:,.0f} images/s; zipfile and Pillow: {reference:,.0f}")


if __name__ == "__main__":
    main()
