"""Fuzz targets: each reader as a function of bytes, with valid files as the seed corpus."""

import gzip
import io
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.scores import evaluate_run
from irmaboard.evaluation.readers.datasets.custom_schemes import build_schemes, infer_scheme_specs
from irmaboard.evaluation.readers.datasets.features import read_features
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.evaluation.readers.datasets.sources import SchemeSpec, SplitSource
from irmaboard.evaluation.readers.datasets.split_reader import read_test_split, read_training_split
from irmaboard.evaluation.readers.files.entries import iterate_zip_entries
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.images.conversion import strip_image_metadata
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.labels.reader import read_run, read_true_labels
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.tree import FlatScheme

LIMITS = Limits(unpacked_mb=4, rows=5000, columns=500, cells=100_000, megapixels=1)
IRMA, IMAGE_IDS = build_irma_schemes(), ImageIds(["1", "20", "x3"])
PETS = [FlatScheme("label", ["cat", "dog", "bird", "fish"])]
TABLE = (
    b"image_id,2005,2006,2007,2008\n1,17,C,1121-127-700-500,1121-127-700-500\n"
    b"20,3,116,1123-211-500-000,1121-4a0-914-700\nx3,57,1,C,1123-211-500-000\n"
)
PAIRS = b"# a run\r\n001.png 17\r\nC:\\My images\\20.png\t*\r\nx3  3.0\r\n"
LABELS = b'Our labels\nid;label;patient;public\n1;cat;p1;1\n20;"dog";p2;0\nx3;cat;p1;0\n'
TREE = "parent,child\n*,animal\nanimal,cat\nanimal,dog\n*,plänt\nplänt,plänt/cat2\n".encode()
CODES = b"".join(b"* %c\n[1] one\n[10] any\n[11] first\n[2] two\n" % axis for axis in b"abcd")
FEATURES = b",id,f1,f2,note\n0,1,0.5,3,a\n1,20,1e-3,4,b\n2,x3,-7,5,c\n"
MANIFEST = b"""format = 1
[[schemes]]
name = "label"
%s
clutter = "none"
[training]
labels = "train.csv"
features = "features.csv"
[[phases]]
name = "final"
labels = "test.csv"
features = "features.csv"
schemes = ["label"]
patient_column = "patient"
public_column = "public"
"""


def build_zip(members: Mapping[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def build_workbook_members() -> dict[str, bytes]:
    """Return the zip members of an .xlsx workbook that contains `TABLE`."""
    workbook = Workbook()
    for line in TABLE.decode().split():
        workbook.worksheets[0].append(
            [int(cell) if cell.isdigit() else cell for cell in line.split(",")]
        )
    workbook.save(buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as archive:
        # The properties contain a timestamp, and the theme is large and never read.
        names = [name for name in archive.namelist() if not ("Props" in name or "theme" in name)]
        return {name: archive.read(name) for name in names}


def encode_image(format_name: str, mode: str = "L", **options: object) -> bytes:
    image = Image.fromarray(np.arange(48, dtype=np.uint8).reshape(6, 8)).convert(mode)
    image.save(buffer := io.BytesIO(), format_name, **options)
    return buffer.getvalue()


def encode_dicom(syntax: uid.UID = uid.ExplicitVRLittleEndian) -> bytes:
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.SOPClassUID, file.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    file.set_pixel_data(np.eye(4, dtype=np.uint16), "MONOCHROME1", 12, generate_instance_uid=False)
    file.file_meta.TransferSyntaxUID = syntax
    file.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def parse_run(data: bytes, schemes: Sequence[Scheme] = IRMA, name: str = "run") -> object:
    return read_run([InputFile(name, data)], IMAGE_IDS, SchemeResolver(schemes, ()), LIMITS)


def parse_truth(data: bytes) -> object:
    parsed = read_true_labels([InputFile("sub_05", data)], SchemeResolver(IRMA, ()), LIMITS)
    return evaluate_run(parsed.schemes, parsed.columns, parsed.columns).scores


def parse_labels(data: bytes) -> object:
    split_columns = ("patient", "public") if b"patient" in data else ("", "")
    source = SplitSource("set", InputFile("labels", data), (), None, *split_columns)
    specs = infer_scheme_specs(source, LIMITS, names=["label"] if any(split_columns) else ())
    return read_test_split(source, read_training_split(source, specs, LIMITS)[0], LIMITS)


def parse_ids(data: bytes) -> object:
    return read_test_split(
        SplitSource("set", InputFile("ids", data)), PETS, LIMITS, with_truth=False
    )


def parse_hierarchy(data: bytes, *, irma: bool = False) -> object:
    spec = SchemeSpec("2008", irma, InputFile("hierarchy", data), clutter="none")
    return build_schemes([spec], SplitSource("set", InputFile("labels", LABELS)), LIMITS)


def parse_features(data: bytes) -> object:
    return read_features(InputFile("features", data), IMAGE_IDS, IRMA, LIMITS)


def parse_manifest(data: bytes) -> object:
    train, rows = b"id,label\n7,cat\n8,dog\n", FEATURES + b"3,7,0,0,d\n4,8,1,1,e\n"
    files = {"train.csv": train, "test.csv": LABELS, "features.csv": rows, "tree.csv": TREE}
    with tempfile.TemporaryDirectory() as directory:
        for name, content in {**files, "challenge.toml": data}.items():
            Path(directory, name).write_bytes(content)
        with open_dataset(Path(directory), LIMITS) as dataset:
            return dataset


def parse_image_archive(data: bytes) -> object:
    with ExitStack() as stack:
        entries = list(iterate_zip_entries(io.BytesIO(data), "images.zip", stack, LIMITS))
        _, split = read_training_split(
            SplitSource("set", None, entries), [SchemeSpec("label")], LIMITS
        )
        return list(map(split.read_image, split.ids))


def _build_workbook_target(member_name: str) -> tuple[Callable[[bytes], object], list[bytes]]:
    """Return a fuzz target for the workbook's zip member `member_name`, and its seed.

    If the whole file were mutated, the zip's checksums would keep mutations from reaching the XML.
    """

    def parse_member(data: bytes) -> object:
        return parse_run(build_zip({**WORKBOOK_MEMBERS, member_name: data}))

    return parse_member, [WORKBOOK_MEMBERS[member_name]]


WORKBOOK_MEMBERS = build_workbook_members()
CLASS_DIRECTORY_FILES = {"cat/1.png": encode_image("PNG"), "dog/2.pgm": encode_image("PPM")}
QUOTED_TABLE = b'sep=;\n"' + TABLE.replace(b",", b'";"').replace(b"\n", b'"\n"')[:-1]
SCHEME_DEFINITIONS = (
    b'hierarchy = "tree.csv"',
    b'classes = ["cat", "dog"]',
    b'paths = ["p/cat", "dog"]',
)
#: An EXIF block that holds an orientation.
EXIF_ORIENTATION = b"Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0"
IMAGE_SAMPLES = [
    *(
        encode_image(format_name)
        for format_name in ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
    ),
    encode_image("PNG", "P", transparency=0),
    encode_image("TIFF", "F"),
    encode_image("TIFF", "CMYK"),
    encode_image("TIFF", "RGB", compression="tiff_lzw"),
    encode_image("JPEG", "RGB", exif=EXIF_ORIENTATION),
]

#: The function and the seed inputs of each fuzz target, by name.
READERS: dict[str, tuple[Callable[[bytes], object], list[bytes]]] = {
    "run": (parse_run, [TABLE, QUOTED_TABLE, TABLE.replace(b",", b"\t").decode().encode("utf-16")]),
    "official run": (partial(parse_run, name="sub_05.txt"), [PAIRS]),
    "confidences": (
        partial(parse_run, schemes=PETS),
        [
            b"1 0.1 0.7 0 0\n20 1 0 0 0\nx3 0 0 -1 2e1\n",
            b"id;fish;cat;dog;bird\n1;0,1;0,7;0;0\n20;1;0;0;0\nx3;0;0;1;2\n",
        ],
    ),
    "truth": (parse_truth, [TABLE, PAIRS.replace(b"*", b"\\N")]),
    "labels": (parse_labels, [LABELS, TABLE, b"photo,kind\na.jpg,cat\nb.jpg,polar bear\n"]),
    "ids": (parse_ids, [b"image_id\n1\n20\n", LABELS]),
    "hierarchy": (parse_hierarchy, [TREE, CODES]),
    "code table": (partial(parse_hierarchy, irma=True), [CODES]),
    "features": (parse_features, [FEATURES, b"1.png 0,5 3\n20.png 1 4\nx3 2 5\n"]),
    "challenge.toml": (
        parse_manifest,
        [MANIFEST % definition for definition in SCHEME_DEFINITIONS],
    ),
    "archive": (
        parse_run,
        [
            build_zip({"a/sub_05.txt": PAIRS, "a/sub_06.txt": PAIRS, "README": b"x"}),
            build_zip({"run.gz": gzip.compress(TABLE, mtime=0)}, zipfile.ZIP_DEFLATED),
            gzip.compress(TABLE, mtime=0),
            build_zip(WORKBOOK_MEMBERS, zipfile.ZIP_DEFLATED),
        ],
    ),
    "worksheet": _build_workbook_target("xl/worksheets/sheet1.xml"),
    "workbook": _build_workbook_target("xl/workbook.xml"),
    "zip of images": (
        parse_image_archive,
        [
            build_zip(CLASS_DIRECTORY_FILES),
            build_zip({"all.zip": build_zip(CLASS_DIRECTORY_FILES)}),
        ],
    ),
    "image": (partial(strip_image_metadata, name="image", limits=LIMITS), IMAGE_SAMPLES),
    "DICOM": (
        partial(strip_image_metadata, name="image", limits=LIMITS),
        [encode_dicom(), encode_dicom(uid.DeflatedExplicitVRLittleEndian)],
    ),
}
