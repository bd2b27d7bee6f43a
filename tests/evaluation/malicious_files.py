"""Builders of malicious inputs: decompression bombs, oversized headers and symbolic links."""

import gzip
import io
import stat
import struct
import zipfile
import zlib

import numpy as np
from openpyxl.xml.constants import SHARED_STRINGS
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from irmaboard.evaluation.limits import MEGABYTE
from tests.evaluation.run_files import HEADER, ROWS, RUN_CSV, build_workbook, build_zip

SPREADSHEET_NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
SHEET_PART, CONTENT_TYPES_PART = "xl/worksheets/sheet1.xml", "[Content_Types].xml"


def build_gzip_bomb(pattern, megabytes):
    """Return a gzip file of `megabytes` MB of `pattern`, by repeating one compressed member."""
    return gzip.compress(pattern * (MEGABYTE // len(pattern))) * megabytes


def compress_zeros(megabytes):
    """Return a raw Deflate stream of `megabytes` MB of zeros."""
    compressor = zlib.compressobj(wbits=-15)
    block = compressor.compress(bytes(MEGABYTE)) + compressor.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + compressor.flush()


def build_zip_bomb(name, megabytes, declared_size=None):
    """Return a zip whose member `name` expands to `megabytes` MB.

    The compressed stream is stored verbatim, and the headers are then patched to say Deflate.
    `declared_size`, in bytes, overrides the uncompressed size in the headers.
    """
    data = bytearray(build_zip({name: compress_zeros(megabytes)}, zipfile.ZIP_STORED))
    for method_offset in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", data, method_offset, zipfile.ZIP_DEFLATED)
        struct.pack_into("<I", data, method_offset + 14, declared_size or megabytes * MEGABYTE)
    return bytes(data)


def build_zip_with_symlink(name):
    link = zipfile.ZipInfo(name)
    link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    return build_zip({link: "elsewhere.txt"})


def build_patched_workbook(**changes):
    """Return a valid workbook with parts of its XML replaced.

    `sheet` is the content of sheetData, preceded by `prologue`. `strings` is the content of the
    shared string table, and `sheets` the number of sheet entries.
    """
    with zipfile.ZipFile(io.BytesIO(build_workbook({"Sheet": [HEADER, *ROWS]}))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    if "sheet" in changes:
        sheet_data = f"<sheetData>{changes['sheet']}</sheetData>"
        content = f"<worksheet {SPREADSHEET_NAMESPACE}>{sheet_data}</worksheet>"
        parts[SHEET_PART] = changes.get("prologue", "") + content
    if "strings" in changes:
        parts["xl/sharedStrings.xml"] = f"<sst {SPREADSHEET_NAMESPACE}>{changes['strings']}</sst>"
        override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
        parts[CONTENT_TYPES_PART] = parts[CONTENT_TYPES_PART].replace(
            "</Types>", f"{override}</Types>"
        )
    if "sheets" in changes:
        before, rest = parts["xl/workbook.xml"].split("<sheets>")
        sheet, after = rest.split("</sheets>")
        parts["xl/workbook.xml"] = f"{before}<sheets>{sheet * changes['sheets']}</sheets>{after}"
    return build_zip(parts)


def build_entity_expansion_workbook():
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    cell = '<row><c t="inlineStr"><is><t>&e9;</t></is></c></row>'
    return build_patched_workbook(
        prologue=f'<!DOCTYPE worksheet [<!ENTITY e0 "{RUN_CSV}">{levels}]>', sheet=cell
    )


def encode_small_image(image_format, **options):
    Image.new("L", (16, 16), 7).save(buffer := io.BytesIO(), image_format, **options)
    return buffer.getvalue()


def patch_bytes(data, offset, struct_format, *values):
    struct.pack_into(struct_format, data := bytearray(data), offset, *values)
    return bytes(data)


def build_png(side_length, *chunks):
    header = b"IHDR", struct.pack(">IIBBBBB", side_length, side_length, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body))
        + chunk_type
        + body
        + struct.pack(">I", zlib.crc32(chunk_type + body))
        for chunk_type, body in (
            header,
            *chunks,
            (b"IDAT", zlib.compress(bytes(99))),
            (b"IEND", b""),
        )
    )


def build_animated_png(side_length):
    """Return an APNG whose first frame is disposed of, which a decoder may allocate on opening."""
    frame = struct.pack(">IIIIIHHBB", 0, side_length, side_length, 0, 0, 1, 1, 1, 0)
    return build_png(side_length, (b"acTL", struct.pack(">II", 2, 0)), (b"fcTL", frame))


def build_gif(side_length):
    """Return a GIF whose first frame is disposed of, as in `build_animated_png`."""
    screen = b"GIF89a" + struct.pack("<HHBBB", side_length, side_length, 0, 0, 0)
    frame = b"," + struct.pack("<HHHHB", 0, 0, side_length, side_length, 0)
    return screen + b"!\xf9\4\x08\0\0\0\0" + frame + b"\2\2\x44\1\0;"


def build_jpeg(side_length):
    data = encode_small_image("JPEG")
    return patch_bytes(data, data.index(b"\xff\xc0") + 5, ">HH", side_length, side_length)


def build_tiff(side_length, tile=16):
    pixels = zlib.compress(bytes(256))
    tags = {
        256: side_length,
        257: side_length,
        258: 8,
        259: 8,
        262: 1,
        322: tile,
        323: tile,
        324: 8,
    }
    entries = [
        struct.pack("<HHII", tag, 4, 1, value) for tag, value in {**tags, 325: len(pixels)}.items()
    ]
    directory = struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    return b"II*\0" + struct.pack("<I", 108) + pixels.ljust(100, b"\0") + directory


def build_dicom(syntax=uid.ExplicitVRLittleEndian, frame=None, **attributes):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    dataset.set_pixel_data(
        np.ones((16, 16), np.uint8), "MONOCHROME2", 8, generate_instance_uid=False
    )
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.update(attributes | ({"PixelData": encapsulate([frame])} if frame else {}))
    dataset.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def build_deflated_dicom(megabytes):
    data = build_dicom(uid.DeflatedExplicitVRLittleEndian)
    (meta_length,) = struct.unpack_from("<I", data, 140)
    return data[: 144 + meta_length] + compress_zeros(megabytes)
