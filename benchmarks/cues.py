"""Benchmark the cues against stock libraries: `python -m benchmarks.cues IMAGES_DIRECTORY`."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import stock_cues
from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import GrayImage
from irmaboard.baselines.cues.lbp import OPERATOR_PAIRS, compute_uniform_patterns
from irmaboard.baselines.cues.modsift import ModSift, generate_random_points
from irmaboard.baselines.cues.nearest_word import find_nearest_words, pack_blocks
from irmaboard.baselines.cues.preprocessing import load_gray_image
from irmaboard.baselines.cues.registry import CUES
from irmaboard.baselines.cues.sift import Sift

#: A second setting for OpenCV, whose time grows with the patch area while ours barely does.
_SMALL_KEYPOINT_SIZE = 4.0


def measure_cpu_milliseconds(
    extract: Callable[[GrayImage], object], images: Sequence[GrayImage]
) -> float:
    """Return the CPU milliseconds of `extract` per image, after one call for JIT compilation."""
    extract(images[0])
    start_time = time.process_time()
    for image in images:
        extract(image)
    return (time.process_time() - start_time) / len(images) * 1000


def describe_lbp_agreement(images: Sequence[GrayImage]) -> str:
    """Return a sentence on how closely the LBP codes and histograms match scikit-image's."""
    match_rates = [
        np.mean(
            compute_uniform_patterns(image, *operator)
            == stock_cues.compute_uniform_patterns(image, *operator)
        )
        for image in images
        for pair in OPERATOR_PAIRS
        for operator in pair
    ]
    intersections = [
        np.minimum(CUES["lbp"].extract_features(image), stock_cues.extract_lbp(image)).sum()
        for image in images
    ]
    return (
        f"LBP: {np.mean(match_rates):.2%} of codes equal scikit-image's, and the histograms share "
        f"{np.mean(intersections):.2%} of their mass (at least {np.min(intersections):.2%})."
    )


def describe_modsift_agreement(cue: ModSift, images: Sequence[GrayImage]) -> str:
    """Return a sentence on the cosine similarity of the descriptors of `cue` to OpenCV's.

    They are not expected to be equal: ours are RootSIFT without a Gaussian window.
    """
    points = generate_random_points(cue.grid, cue.seed)[0][::20]
    cosines = []
    for image in images:
        ours = cue.build_dense_sift(image).compute_descriptors(points) ** 2
        stock = stock_cues.compute_upright_sift(image, points * image.shape)
        # OpenCV counts directions anticlockwise.
        stock = stock.take([cell * 8 + -o % 8 for cell in range(16) for o in range(8)], axis=1)
        norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(stock, axis=1)
        cosines.append((ours * stock).sum(axis=1)[norms > 0] / norms[norms > 0])
    return (
        f"modSIFT: the median cosine to OpenCV's descriptor is {np.median(np.hstack(cosines)):.2f}."
    )


def describe_word_agreement(descriptors: FeatureArray, words: FeatureArray) -> str:
    """Return a sentence on how many of `descriptors` get the same word as in float64."""
    ours = find_nearest_words(pack_blocks(descriptors), words)[: len(descriptors)]
    float64_words = words.astype(float)
    stock = (descriptors @ float64_words.T - (float64_words**2).sum(axis=1) / 2).argmax(axis=1)
    return f"Words: {np.mean(ours == stock):.2%} are the nearest in double precision."


@click.command()
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--images", "image_count", default=30, type=click.IntRange(1), help="Number of images to time."
)
def main(directory: Path, image_count: int) -> None:
    """Time the cues on PNG images from DIRECTORY, on one thread."""
    paths = sorted(directory.rglob("*.png"))
    if not paths:
        raise click.UsageError(f"{directory} contains no PNG image.")
    paths = paths[:: max(len(paths) // image_count, 1)][:image_count]
    images = [load_gray_image(path.read_bytes(), path.name) for path in paths]
    rng = np.random.default_rng(0)

    # The vocabulary's content does not affect the time, so both sides fit it on these images.
    modsift, sift = ModSift(), Sift()
    points = rng.random((-(-2 * sift.word_count // len(images)), 2))
    samples = np.concatenate(
        [modsift.build_dense_sift(image).compute_descriptors(points) for image in images]
    )
    modsift = modsift.with_vocabulary(modsift.fit_vocabulary(samples, seed=0))
    samples = np.concatenate(
        [stock_cues.compute_upright_sift(image, points * image.shape) for image in images]
    )
    sift_words = sift.fit_vocabulary(samples, seed=0)
    sift = sift.with_vocabulary(sift_words)
    stock_modsift_words, stock_sift_words = (
        stock_cues.fit_vocabulary(samples, cue.word_count) for cue in (modsift, sift)
    )

    cases: list[tuple[str, Callable[[GrayImage], object], Callable[[GrayImage], object] | None]] = [
        ("LBP", CUES["lbp"].extract_features, stock_cues.extract_lbp),
        (
            "modSIFT",
            modsift.extract_features,
            lambda image: stock_cues.extract_modsift(image, stock_modsift_words, rng),
        ),
        (
            "modSIFT, stock patch halved",
            modsift.extract_features,
            lambda image: stock_cues.extract_modsift(
                image, stock_modsift_words, rng, _SMALL_KEYPOINT_SIZE
            ),
        ),
        (
            "SIFT words, ours at half size",
            sift.extract_features,
            lambda image: stock_cues.extract_sift(image, stock_sift_words),
        ),
        ("Edges", CUES["edges"].extract_features, None),
        ("Pixels", CUES["pixels"].extract_features, None),
    ]
    click.echo(f"{f'CPU ms per image, of {len(images)}':32}{'ours':>8}{'stock':>8}{'ratio':>8}")
    with threadpool_limits(1):
        for name, extract, extract_stock in cases:
            ours = measure_cpu_milliseconds(extract, images * 3)
            stock = measure_cpu_milliseconds(extract_stock, images) if extract_stock else None
            comparison = f"{stock:8.1f}{stock / ours:7.1f}x" if stock else ""
            click.echo(f"{name:32}{ours:8.2f}{comparison}")
    click.echo(describe_lbp_agreement(images))
    click.echo(describe_modsift_agreement(modsift, images))
    click.echo(
        describe_word_agreement(
            np.concatenate([sift.compute_descriptors(image) for image in images]), sift_words
        )
    )


if __name__ == "__main__":
    main()
