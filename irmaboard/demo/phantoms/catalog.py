"""The demo's classes: real IRMA codes with their real class numbers, and how each is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from irmaboard.demo.phantoms import arm, breast, chest, leg, skull, spine, trunk
from irmaboard.demo.phantoms.canvas import Canvas, FieldOfView
from irmaboard.demo.phantoms.exposure import Acquisition


@dataclass(frozen=True)
class View:
    """One class of the 2008 scheme. A class number of None makes it clutter in that year.

    The 2007 scheme has the classes of 2006. `weight` is the relative frequency in training.
    """

    code: str
    class_2005: int | None
    class_2006: int | None
    weight: float
    draw: Callable[[Canvas], None]
    acquisition: Acquisition


def _make_contralateral(acquisition: Acquisition) -> Acquisition:
    return replace(acquisition, mirrored=True, marker="R")


_CHEST = Acquisition(FieldOfView(50, 50, 98, 94), pose_jitter=0.7)
_BEDSIDE = Acquisition(FieldOfView(50, 47, 102, 88))
_CHEST_LATERAL = Acquisition(FieldOfView(50, 50, 80, 100))
_SKULL = Acquisition(FieldOfView(50, 51, 80, 104))
_SKULL_LATERAL = Acquisition(FieldOfView(50, 50, 104, 98))
_NECK = Acquisition(FieldOfView(52, 50, 68, 100))
_LUMBAR = Acquisition(FieldOfView(50, 46, 36, 78))
_LUMBAR_LATERAL = Acquisition(FieldOfView(52, 50, 54, 100))
_LOWER_LUMBAR_LATERAL = Acquisition(FieldOfView(49, 70, 52, 64))
_HAND = Acquisition(FieldOfView(52, 53, 72, 104))
_ELBOW = Acquisition(FieldOfView(50, 52, 84, 76))
_BREAST = Acquisition(FieldOfView(50, 50, 72, 100), pose_jitter=0.4, gamma=1.6, collimated=False)
_ABDOMEN = Acquisition(FieldOfView(50, 52, 82, 100), gamma=1.3)
_SMALL_PELVIS = Acquisition(FieldOfView(50, 52, 56, 60))
_PELVIS = Acquisition(FieldOfView(50, 50, 102, 84))
_HIP = Acquisition(FieldOfView(77, 66, 48, 72))
_KNEE = Acquisition(FieldOfView(50, 52, 56, 100))
_KNEE_LATERAL = Acquisition(FieldOfView(48, 50, 66, 100))
_FOOT = Acquisition(FieldOfView(48, 52, 54, 102))

CATALOG = (
    View("1123-127-500-000", 1, 1, 200, chest.draw_supine, _BEDSIDE),
    View("1123-110-500-000", 1, 2, 120, chest.draw_upright, _CHEST),
    View("1123-211-500-000", 2, 3, 100, chest.draw_lateral, _CHEST_LATERAL),
    View("1123-112-500-000", 1, 52, 18, chest.draw_expiration, _CHEST),
    View("1121-120-200-700", 4, 4, 60, skull.draw_frontal, _SKULL),
    View("1121-220-230-700", 5, 10, 34, skull.draw_lateral, _SKULL_LATERAL),
    View("1121-210-230-700", 5, 12, 26, skull.draw_lateral, _make_contralateral(_SKULL_LATERAL)),
    View("1121-210-310-700", 11, 16, 26, spine.draw_cervical_lateral, _NECK),
    View("1121-220-310-700", 11, 32, 16, spine.draw_cervical_lateral, _make_contralateral(_NECK)),
    View("1121-120-330-700", 9, 6, 44, trunk.draw_abdomen, _LUMBAR),
    View("1121-210-330-700", 7, 8, 40, spine.draw_lumbar_lateral, _LUMBAR_LATERAL),
    View("1121-210-333-700", 7, None, 3, spine.draw_lumbar_lateral, _LOWER_LUMBAR_LATERAL),
    View("1121-110-414-700", 3, 5, 52, arm.draw_hand, _HAND),
    View("1121-110-415-700", 3, 81, 12, arm.draw_hand, _make_contralateral(_HAND)),
    View("1121-4a0-414-700", 29, 28, 20, arm.draw_hand_oblique, _HAND),
    View("1121-490-415-700", 29, None, 4, arm.draw_hand_oblique, _make_contralateral(_HAND)),
    View("1121-240-441-700", 28, 41, 14, arm.draw_elbow_lateral, _ELBOW),
    View("1121-240-442-700", 28, 53, 10, arm.draw_elbow_lateral, _make_contralateral(_ELBOW)),
    View("1124-310-620-625", 37, 35, 15, breast.draw_craniocaudal, _BREAST),
    View("1124-310-610-625", 39, 38, 14, breast.draw_craniocaudal, _make_contralateral(_BREAST)),
    View("1124-410-620-625", 36, 33, 15, breast.draw_oblique, _BREAST),
    View("1124-410-610-625", 38, 36, 14, breast.draw_oblique, _make_contralateral(_BREAST)),
    View("1121-115-700-400", 17, 14, 26, trunk.draw_abdomen_upright, _ABDOMEN),
    View("1121-127-700-400", 17, 72, 6, trunk.draw_abdomen, _ABDOMEN),
    View("1121-127-732-500", None, None, 2, trunk.draw_bladder, _SMALL_PELVIS),
    View("1121-120-800-700", 12, 7, 44, trunk.draw_pelvis, _PELVIS),
    # No image shows whether "supine" was recorded, so only its frequency distinguishes this class
    # from the previous one.
    View("1121-127-800-700", 12, None, 2, trunk.draw_pelvis, _PELVIS),
    View("1121-120-961-700", 23, 47, 6, trunk.draw_pelvis, _HIP),
    View("1121-120-962-700", 23, 40, 10, trunk.draw_pelvis, _make_contralateral(_HIP)),
    View("1121-120-942-700", 13, 19, 26, leg.draw_knee_frontal, _KNEE),
    View("1121-120-943-700", 13, 21, 24, leg.draw_knee_frontal, _make_contralateral(_KNEE)),
    View("1121-230-942-700", 16, 23, 22, leg.draw_knee_lateral, _KNEE_LATERAL),
    View("1121-230-943-700", 16, 27, 20, leg.draw_knee_lateral, _make_contralateral(_KNEE_LATERAL)),
    View("1121-120-914-700", 6, 34, 16, leg.draw_foot, _FOOT),
    View("1121-120-915-700", 6, 31, 18, leg.draw_foot, _make_contralateral(_FOOT)),
)
