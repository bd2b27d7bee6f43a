"""The simplest global cue: a thumbnail of the image."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.baselines.cues.base import Cue, GrayImage


@dataclass(frozen=True)
class Pixels(Cue):
    """The gray values of the image resized to a square of side `image_size`, summing to 1."""

    stored_name: ClassVar[str] = "Pixels"

    image_size: int = 32

    @property
    def size(self) -> int:
        return self.image_size**2

    def get_stored_parameters(self) -> dict[str, object]:
        return {"side": self.image_size}

    def extract_features(self, image: GrayImage) -> FeatureArray:
        thumbnail = cv2.resize(
            image, (self.image_size, self.image_size), interpolation=cv2.INTER_AREA
        )
        values = thumbnail.ravel().astype(np.float32)
        values /= values.sum().clip(min=1)
        return values
