"""Writes the challenges in examples/challenges with synthetic data."""

import shutil
import tomllib
from pathlib import Path

from tests.examples import fine_grained_challenges, medical_challenges
from tests.examples.synthetic_data import DataGenerator

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples/challenges"
BUILDERS = medical_challenges.BUILDERS | fine_grained_challenges.BUILDERS


def read_example_manifest(name):
    return tomllib.loads((EXAMPLES_DIRECTORY / name / "challenge.toml").read_text())


def write_example(name, directory):
    """Write the unedited manifest of `name` and its data to `directory`. Return its `Example`."""
    shutil.copytree(EXAMPLES_DIRECTORY / name, directory)
    manifest = read_example_manifest(name)
    example = BUILDERS[name](DataGenerator(manifest, seed=0))
    files = {manifest["phases"][0]["labels"]: example.truth, **example.files}
    if "training" in manifest:
        files[manifest["training"]["labels"]] = BUILDERS[name](
            DataGenerator(manifest, seed=1)
        ).truth
    for file_name, content in files.items():
        (directory / file_name).write_bytes(content)
    return example


def write_run(example, directory):
    """Write the run of `example` to the new `directory`, and return its paths."""
    directory.mkdir()
    files = example.run if isinstance(example.run, dict) else {"run.csv": example.run}
    for file_name, content in files.items():
        (directory / file_name).write_bytes(content)
    return [directory / file_name for file_name in files]
