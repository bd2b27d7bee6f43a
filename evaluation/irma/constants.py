"""Constants of the IRMA code of 2008-04-14. Common copies of the dataset lack its table."""

AXIS_NAMES = ("technique", "direction", "anatomy", "biosystem")
#: The number of characters of each axis.
AXIS_LENGTHS = (4, 3, 3, 3)
#: The canonical label of an image that has no class in a scheme.
CLUTTER_LABEL = "C"
#: The characters of a code, in the order in which a node's children are numbered.
ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"

#: For each axis, the space-separated nodes with a given number of children, counting child 0. "."
#: is the root. Children are numbered from 0 without gaps. Other nodes have only child 0.
NODES_BY_CHILD_COUNT = {
    "technique": {
        2: "114 132 142 15 151 514",
        3: "12 13 16 22 3 511 512 513 91 911 912 92 93 94 95 96 97 98 99 9a 9b 9c 9c1 9c2",
        4: "131 14 141 6 8",
        5: "4 51 7",
        6: "21 221 222 23 24 25 26 27 28 931 932 9b1 9b2",
        7: "1 11 5",
        9: "2 31",
        10: ".",
        13: "74 9",
        16: "311 312 313 314 315 316 317 318",
        19: "112",
        20: "111",
        26: "981 982 991 992 9a1 9a2",
    },
    "direction": {
        3: "1 3 31 32 4c",
        5: "2",
        6: ".",
        13: "21 22 4",
        18: "11 12",
    },
    "anatomy": {
        2: "35 61 62 81 83",
        3: "22 42 44 6 84 92 96",
        4: "1 2 23 52 54 71 72 73 94 a",
        5: "8",
        6: "3 7",
        7: "34 4 45 5 9 93 95",
        8: "41 46 51",
        9: "33 43",
        11: ".",
        12: "31 91",
        17: "32",
        25: "21",
    },
    "biosystem": {
        2: "98 a",
        3: (
            "49 51 6 71 72 73 74 75 76 77 78 79 7a 7b 7c 7d 7e 7f 7g 7h 7i 7j 7k 7l 7m 7n 7o "
            "7p 7q 7r 7s 7t a1"
        ),
        4: "1 2 c",
        5: "41 4a 5 61",
        6: "42 43 44 45 48 62 d e f g h",
        7: "12 23",
        8: "13 21",
        9: "8 d2 d3 d4 d5 e2 e3 e4 e5 f2 f3 f4 f5 g2 g3 g4 g5 h2 h3 h4 h5",
        11: "11 4",
        12: "22 9",
        15: "3",
        18: ".",
        30: "7",
    },
}

#: For each axis, the names of the top-level nodes, from node 1 upwards.
TOP_LEVEL_NAMES = {
    "technique": (
        "x-ray", "ultrasound", "magnetic resonance", "nuclear medicine", "optical imaging",
        "biophysical procedure", "other technique", "secondary digitisation", "figure",
    ),
    "direction": (
        "coronal", "sagittal", "axial", "other orientation", "frontal and lateral at once",
    ),
    "anatomy": (
        "whole body", "cranium", "spine", "arm", "chest", "breast", "abdomen", "pelvis", "leg",
        "tissue",
    ),
    "biosystem": (
        "cerebrospinal", "cardiovascular", "respiratory", "gastrointestinal", "urinary",
        "reproductive", "musculoskeletal", "endocrine", "immune", "skin", "exocrine", "dental",
        "breast density ACR 1", "breast density ACR 2", "breast density ACR 3",
        "breast density ACR 4", "breast density ACR 3 or 4",
    ),
}  # fmt: skip
