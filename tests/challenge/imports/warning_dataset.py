"""A dataset with three causes of a warning: a shared patient, unused files and an old encoding."""

from tests.evaluation.dataset_files import encode_image

IMAGES = {f"{number}.png": encode_image(number) for number in range(1, 8)}
EXTRA_FILES = {f"scan{number}.heic": "x" for number in range(7)}
TRAINING_TABLE = "id,patient,label\n1,P-17,muñeca\n2,P-18,pie\n3,NA,pie".encode("cp1252")
TEST_TABLE = "id,patient,label\n4,p-17,muñeca\n5,P-20,pie\n6,NA,pie\n7,NA,pie".encode()
