"""Parses a DICOM file, and rejects one that does not hold exactly one image."""

import io
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pydicom
from pydicom import uid
from pydicom.filereader import read_dataset

from irmaboard.evaluation.limits import MEGABYTE, Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.images.samples import build_multi_frame_error

_PREAMBLE_SIZE, _PREFIX, _META_GROUP = 128, b"DICM", 2
_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_MAX_FIELD_LENGTH = 64
#: By (is implicit VR, is little endian), for files that do not name their transfer syntax.
_NATIVE_SYNTAXES: dict[object, uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}

# These warnings concern header values that are discarded, and they may quote patient data.
warnings.filterwarnings("ignore", category=UserWarning, module=r"pydicom\.")


def read_dicom_fields(
    data: bytes, name: str, limits: Limits, keywords: Sequence[str]
) -> dict[str, str]:
    """Return the text of each field in `keywords` that has a value in the DICOM file `data`."""
    with open_dicom(data, name, limits) as dataset:
        values = {keyword: dataset.get(keyword) for keyword in keywords}
        return {key: str(value)[:_MAX_FIELD_LENGTH] for key, value in values.items() if value}


@contextmanager
def open_dicom(data: bytes, name: str, limits: Limits) -> Iterator[pydicom.Dataset]:
    """Yield the data set in `data`. Any exception, also from the block, becomes an InputError."""
    try:
        if not data.startswith(_PREFIX, _PREAMBLE_SIZE):
            data = bytes(_PREAMBLE_SIZE) + _PREFIX + data.removeprefix(_PREFIX)
        _check_inflated_size(data, name, limits)
        dataset = pydicom.dcmread(io.BytesIO(data))
        _require_image(dataset, name)
        if int(dataset.get("NumberOfFrames") or 1) > 1:
            raise build_multi_frame_error(name)
        limits.check_pixel_count(name, dataset.Rows * dataset.Columns)
        if not dataset.file_meta.get("TransferSyntaxUID"):
            dataset.file_meta.TransferSyntaxUID = _NATIVE_SYNTAXES[dataset.original_encoding]
        yield dataset
    except InputError:
        raise
    except Exception as error:  # pydicom propagates whatever its parsers and decoders raise.
        raise InputError.from_message(
            "this DICOM file is damaged. Export it again.", name, code="damaged_dicom"
        ) from error


def _require_image(dataset: pydicom.Dataset, name: str) -> None:
    if any(keyword in dataset for keyword in _PIXEL_KEYWORDS):
        return
    sop_class = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID")
    if sop_class == uid.MediaStorageDirectoryStorage:
        message = "this is a DICOMDIR, an index of DICOM files. Use the image files that it lists."
        raise InputError.from_message(message, name, code="dicom_directory")
    # A truncated image still has an image's SOP class.
    if not sop_class or not len(dataset) or "Image Storage" in sop_class.name:
        raise ValueError("The image has no pixel data.")
    object_type = sop_class.name.removesuffix(" Storage") if sop_class.keyword else "private"
    message = f"this DICOM file is a report or another object without an image ({object_type})."
    raise InputError.from_message(f"{message} Remove it.", name, code="dicom_without_image")


def _check_inflated_size(data: bytes, name: str, limits: Limits) -> None:
    """Enforce `limits` on a deflated file, which pydicom would inflate without a bound."""
    stream = io.BytesIO(data)
    stream.seek(_PREAMBLE_SIZE + len(_PREFIX))
    meta = read_dataset(stream, False, True, stop_when=lambda tag, *_: tag >> 16 != _META_GROUP)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (block := stream.read(MEGABYTE // 64)):
            size += len(inflater.decompress(block))
            limits.check_unpacked_size(name, size)
