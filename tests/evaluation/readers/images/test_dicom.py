import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import Dataset, uid

from irmaboard.evaluation.problems import InputError
from tests.helpers.dicom_files import build_compressed_dicom, build_dicom_file, remove_file_meta
from tests.helpers.errors import raises_problem
from tests.helpers.image_files import (
    GRAY_12_BIT,
    RENDERED_12_BIT,
    encode_with_pillow,
    import_file,
    read_stored_samples,
    render_file,
)

SAMPLE_DIRECTORY = Path(pydicom.__file__).parent / "data" / "test_files"
SIGNED, INVERTED = GRAY_12_BIT.astype(np.int16) - 1024, 4095 - GRAY_12_BIT
TWOS_COMPLEMENT = SIGNED.view(np.uint16) & 4095
RAMP = (np.arange(4096) // 16).astype(np.uint8)


def build_lut_sequence(entries):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [len(entries), 0, 8])
    table.add_new("LUTData", "OW", entries.tobytes())
    return [table]


def encode_lossless_jpeg(pixels):
    return imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12)


def read_sample(name):
    return (SAMPLE_DIRECTORY / name).read_bytes()


UNSIGNED_FILE = build_dicom_file(GRAY_12_BIT)
ENCODINGS = {
    "unsigned": UNSIGNED_FILE,
    "signed 12": build_dicom_file(SIGNED),
    "signed 16": build_dicom_file(SIGNED, bits=16),
    "MONOCHROME1": build_dicom_file(INVERTED, "MONOCHROME1"),
    "MONOCHROME1 16": build_dicom_file(INVERTED, "MONOCHROME1", 16, PresentationLUTShape="INVERSE"),
    "MONOCHROME1 signed": build_dicom_file(-SIGNED, "MONOCHROME1", 16),
    "rescaled": build_dicom_file(GRAY_12_BIT, RescaleSlope=2, RescaleIntercept=-1024),
    "negative slope": build_dicom_file(INVERTED, RescaleSlope=-1, RescaleIntercept=4095),
    "double inversion": build_dicom_file(GRAY_12_BIT, "MONOCHROME1", RescaleSlope=-1),
    "empty rescale": build_dicom_file(GRAY_12_BIT, RescaleSlope=None, RescaleIntercept=""),
    "window": build_dicom_file(GRAY_12_BIT, WindowCenter=[500, 9], WindowWidth=[100, 9]),
    "VOI bytes": build_dicom_file(GRAY_12_BIT, VOILUTSequence=build_lut_sequence(RAMP)),
    "VOI words": build_dicom_file(
        GRAY_12_BIT, VOILUTSequence=build_lut_sequence(RAMP.astype("<u2"))
    ),
    "VOI descending": build_dicom_file(INVERTED, VOILUTSequence=build_lut_sequence(RAMP[::-1])),
    "modality descending": build_dicom_file(
        INVERTED, ModalityLUTSequence=build_lut_sequence(RAMP[::-1])
    ),
    "no preamble": UNSIGNED_FILE[128:],
    "no prefix": UNSIGNED_FILE[132:],
    "no meta, implicit": remove_file_meta(UNSIGNED_FILE, implicit_vr=True),
    "no meta, explicit": remove_file_meta(UNSIGNED_FILE, implicit_vr=False),
    **{
        f"{syntax.keyword} {pixels.dtype}": build_compressed_dicom(
            pixels, syntax, encode(stored_values)
        )
        for pixels, stored_values in ((GRAY_12_BIT, GRAY_12_BIT), (SIGNED, TWOS_COMPLEMENT))
        for syntax, encode in (
            (uid.JPEGLosslessSV1, encode_lossless_jpeg),
            (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
            (uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode),
            (
                uid.HTJ2KLossless,
                lambda stored_values: imagecodecs.htj2k_encode(stored_values, reversible=True),
            ),
        )
    },
}


@pytest.mark.parametrize("data", ENCODINGS.values(), ids=ENCODINGS)
def test_encodings_have_equal_renderings(data):
    assert_array_equal(render_file(data), RENDERED_12_BIT)


def test_lossy_12_bit_jpeg_is_decoded():
    frame = imagecodecs.jpeg8_encode(GRAY_12_BIT, level=100, bitspersample=12)
    data = build_compressed_dicom(GRAY_12_BIT, uid.JPEGExtended12Bit, frame)
    assert_allclose(read_stored_samples(data), GRAY_12_BIT, atol=2)


@pytest.mark.parametrize("photometric", ["RGB", "YBR_FULL"])
@pytest.mark.parametrize("keep_rgb", [False, True])
def test_jpeg_frame_color_space_overrides_dicom_header(photometric, keep_rgb):
    pixels = np.full((8, 8, 3), (200, 90, 30), np.uint8)
    frame = encode_with_pillow(pixels, "JPEG", keep_rgb=keep_rgb)
    data = build_compressed_dicom(pixels, uid.JPEGBaseline8Bit, frame, photometric, 8)
    assert_allclose(render_file(data), pixels, atol=3)


@pytest.mark.parametrize(
    ("pixels", "photometric", "bits", "expected"),
    [
        (np.array([[0, 4095]], np.uint16), "MONOCHROME2", 12, [[0, 4095]]),
        (np.array([[0, 4000]], np.uint16), "MONOCHROME1", 12, [[4095, 95]]),
        (np.array([[-1000, 0]], np.int16), "MONOCHROME2", 16, [[31768, 32768]]),
        (np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8), "RGB", 8, [[[1, 2, 3], [4, 5, 6]]]),
    ],
)
def test_stored_png_has_pixel_values_and_no_header_fields(pixels, photometric, bits, expected):
    data = build_dicom_file(pixels, photometric, bits, PatientName="Secret")
    assert read_stored_samples(data).tolist() == expected
    assert b"Secret" not in import_file(data).png


def set_padding_value(data, value):
    dataset = pydicom.dcmread(io.BytesIO(data))
    dataset.add_new("PixelPaddingValue", "SS" if value < 0 else "US", value)
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("value", [-2000, -3024, -32768])
def test_undeclared_padding_does_not_affect_display_range(value):
    data = build_dicom_file(np.pad(SIGNED, 2, constant_values=value), bits=16)
    assert_array_equal(render_file(data), np.pad(RENDERED_12_BIT, 2))


@pytest.mark.parametrize(("value", "declared"), [(-1100, -1100), (-1100, 64436), (3000, 3000)])
def test_declared_padding_is_black_and_does_not_change_fingerprint(value, declared):
    undeclared = build_dicom_file(np.pad(SIGNED, 2, constant_values=value), bits=16)
    data = set_padding_value(undeclared, declared)
    assert_array_equal(render_file(data), np.pad(RENDERED_12_BIT, 2))
    assert import_file(data).fingerprint == import_file(undeclared).fingerprint


def test_padding_value_inside_pixel_range_is_ignored():
    data = set_padding_value(UNSIGNED_FILE, int(GRAY_12_BIT[12, 0]))
    assert_array_equal(read_stored_samples(data), GRAY_12_BIT)


@pytest.mark.parametrize(
    "pattern",
    [
        "CT_small.dcm",
        "MR_small*.dcm",
        "*J2K*.dcm",
        "JPEG2000.dcm",
        "JPEG-lossy.dcm",
        "JPEGLS*.dcm",
        "JPGExtended.dcm",
        "ExplVR_BigEnd.dcm",
        "SC_*.dcm",
        "examples_[jopr]*.dcm",
        "image_dfl.dcm",
        "*_1frame.dcm",
    ],
)
def test_pydicom_samples_are_rendered_with_contrast(pattern):
    paths = [path for path in SAMPLE_DIRECTORY.glob(pattern) if "2frame" not in path.name]
    assert paths
    for path in paths:
        rendered = render_file(path.read_bytes())
        header = pydicom.dcmread(path, specific_tags=["Rows", "Columns"])
        assert rendered.shape[:2] == (header.Rows, header.Columns), path.name
        assert np.ptp(rendered) > 50, path.name


def test_signed_ct_sample_spans_all_gray_levels():
    values = pydicom.dcmread(SAMPLE_DIRECTORY / "CT_small.dcm").pixel_array.astype(float)
    expected = (values - values.min()) * 255 / np.ptp(values)
    assert_allclose(render_file(read_sample("CT_small.dcm")), expected, atol=0.5)


@pytest.mark.parametrize(
    "patterns",
    [["MR_small*.dcm"], ["SC_rgb_rle.dcm", "SC_rgb_rle_16bit.dcm", "SC_rgb_jpeg_gdcm.dcm"]],
)
def test_lossless_samples_of_one_image_have_equal_fingerprints(patterns):
    paths = [path for pattern in patterns for path in SAMPLE_DIRECTORY.glob(pattern)]
    assert len(paths) >= 3
    assert len({import_file(path.read_bytes()).fingerprint for path in paths}) == 1


@pytest.mark.parametrize(
    "name", ["SC_rgb_jls_lossy_line.dcm", "SC_rgb_jpeg_dcmtk.dcm", "SC_rgb_dcmtk_+eb+cr.dcm"]
)
def test_lossy_color_sample_is_close_to_lossless_sample(name):
    expected = render_file(read_sample("SC_rgb_rle.dcm")).astype(int)
    assert np.abs(render_file(read_sample(name)) - expected).mean() < 3


@pytest.mark.parametrize(
    ("name", "code", "object_type"),
    [
        ("dicomdirtests/DICOMDIR", "dicom_directory", "DICOMDIR"),
        ("test-SR.dcm", "dicom_without_image", r"\(Comprehensive SR\)"),
        ("rtstruct.dcm", "dicom_without_image", r"\(RT Structure Set\)"),
        ("ExplVR_BigEndNoMeta.dcm", "dicom_without_image", ""),
        ("waveform_ecg.dcm", "dicom_without_image", ""),
        ("MR_truncated.dcm", "damaged_dicom", ""),
        ("rtdose.dcm", "multi_frame_image", ""),
    ],
)
def test_unusable_sample_is_rejected_with_specific_code(name, code, object_type):
    with raises_problem(code, InputError, match=f"probe: .*{object_type}"):
        import_file(read_sample(name))


@pytest.mark.parametrize("size", [132, 150, 180, 200, 340, 400, 1000])
def test_truncated_file_is_reported_as_damaged(size):
    with raises_problem("damaged_dicom", InputError):
        import_file(UNSIGNED_FILE[:size])


def test_truncated_jpeg_frame_is_reported_as_damaged():
    frame = encode_lossless_jpeg(GRAY_12_BIT)[:-100]
    with raises_problem("damaged_dicom", InputError):
        import_file(build_compressed_dicom(GRAY_12_BIT, uid.JPEGLosslessSV1, frame))


def test_unsupported_transfer_syntax_is_rejected_by_name():
    with raises_problem("unsupported_transfer_syntax", InputError, match="MPEG2"):
        import_file(build_compressed_dicom(GRAY_12_BIT, uid.MPEG2MPML, b"video"))


@pytest.mark.parametrize(
    ("syntax", "encode", "marker", "offset", "layout"),
    [
        (uid.JPEGLosslessSV1, encode_lossless_jpeg, b"\xff\xc3", 5, ">HH"),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode, b"\xff\xf7", 5, ">HH"),
        (uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode, b"\xff\x4f\xff\x51", 8, ">II"),
    ],
)
def test_frame_larger_than_header_is_rejected_before_decoding(
    syntax, encode, marker, offset, layout
):
    frame = bytearray(encode(GRAY_12_BIT))
    struct.pack_into(layout, frame, frame.index(marker) + offset, 12_000, 12_000)
    with raises_problem("damaged_dicom", InputError) as error:
        import_file(build_compressed_dicom(GRAY_12_BIT, syntax, frame))
    assert "(12000, 12000, 1)" in str(error.value.__cause__)


def test_size_limit_applies_to_deflated_file_without_preamble():
    dataset = pydicom.dcmread(io.BytesIO(build_dicom_file(np.zeros((1000, 1000), np.uint16))))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(buffer := io.BytesIO())
    with raises_problem("unpacked_size_exceeded", InputError, match=" 1 MB"):
        import_file(buffer.getvalue()[132:], unpacked_mb=1)
