"""Manifests, image ids and images for small test datasets."""

import io

from PIL import Image

TABLE_MANIFEST = '[training]\nlabels = "a.csv"\n[[phases]]\nlabels = "b.csv"\n'
DIRECTORY_MANIFEST = '[training]\nimages = "train"\n[[phases]]\nimages = "test"\n'

#: Sets of ids that collide after normalization, or that need quoting or escaping in CSV.
DIFFICULT_IDS = {
    "case": ["aB3x.jpg", "Ab3x.jpg", "ISIC_0034524.jpg"],
    "directories": ["p01/s1/front.jpg", "p02/s1/front.jpg", "p02/s1/side.jpg"],
    "studies": ["valid/patient1/study1/", "valid/patient2/study1/", "valid/patient2/study2/"],
    "windows paths": ["C:\\data\\a\\1.png", "C:\\data\\b\\1.png", "..\\c\\2.png"],
    "extensions": ["1.png", "1.jpg", "2.png"],
    "zeros": ["7", "007", "70"],
    "hashes": ["#1.png", "q2.png", "#4.png", "slide#1"],
    "only hashes": ["#1", "#2", "#3"],
    "punctuation": [
        "o'neil_1.jpg",
        "a&b_2.jpg",
        "x[3].jpg",
        "a,b4.jpg",
        "a%20b5.jpg",
        "-dash6.jpg",
    ],
    "separators": ["a b;1", "a b;2", 'c|"3"x', "'tis 4"],
    "formulas": ["=1+1", "@SUM(A1)", "+cmd|x!A0", "# 1", "#tag"],
}


def encode_image(gray_level, image_format="PNG", mode="L"):
    Image.new("L", (4, 3), gray_level).convert(mode).save(buffer := io.BytesIO(), image_format)
    return buffer.getvalue()
