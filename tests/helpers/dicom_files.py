"""Builds DICOM files in memory."""

import io

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.encaps import encapsulate
from pydicom.uid import SecondaryCaptureImageStorage, generate_uid


def build_dicom_file(pixels, photometric="MONOCHROME2", bits=12, **fields):
    """Return an uncompressed file with `pixels`, and `fields` as header values by keyword."""
    dataset = Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = SecondaryCaptureImageStorage, generate_uid()
    dataset.set_pixel_data(np.asarray(pixels), photometric, bits)
    for name, value in fields.items():
        setattr(dataset, name, value)
    dataset.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def build_compressed_dicom(pixels, syntax, frame, photometric="MONOCHROME2", bits=12):
    """Return a file whose header describes `pixels` and whose pixel data is `frame`."""
    dataset = dcmread(io.BytesIO(build_dicom_file(pixels, photometric, bits)))
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame)])
    dataset["PixelData"].VR = "OB"
    dataset.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def remove_file_meta(data, *, implicit_vr):
    """Return the DICOM file `data` as a bare data set, without preamble or file meta group."""
    Dataset(dcmread(io.BytesIO(data))).save_as(buffer := io.BytesIO(), implicit_vr=implicit_vr)
    return buffer.getvalue()
