"""Synthetic radiographs with real IRMA codes. The IRMA images cannot be redistributed."""

from irmaboard.demo.phantoms.dataset import write_phantom_dataset
from irmaboard.demo.phantoms.names import NODE_NAMES

__all__ = ["NODE_NAMES", "write_phantom_dataset"]
