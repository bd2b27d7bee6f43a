"""The inputs from which a dataset is read, whether from a directory or from uploads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irmaboard.evaluation.readers.datasets.attribute_columns import AttributeColumns
from irmaboard.evaluation.readers.files.entries import FileEntry
from irmaboard.evaluation.readers.files.input_file import InputFile

#: The default name of the scheme whose classes are the names of the image directories.
CLASS_DIRECTORY_SCHEME = "label"


@dataclass(frozen=True)
class SchemeSpec:
    """The declaration of a scheme, from which the scheme is built.

    Without `hierarchy`, `classes` or `paths`, the classes are inferred from the training labels.
    """

    name: str
    irma: bool = False
    hierarchy: InputFile | None = None
    classes: Sequence[str] = ()
    paths: Sequence[str] = ()
    clutter: str = ""
    #: Whether the order of `classes` is declared, so that confidence columns need no header.
    ordered: bool = False
    multilabel: bool = False
    #: A cost matrix file, or {true class: {predicted class: cost}}.
    costs: InputFile | Mapping[str, Mapping[str, float]] | None = None


@dataclass(frozen=True)
class SplitSource:
    """The files of the training set, or of one test set."""

    #: The name of the split in error messages.
    name: str
    #: The label table, or None if the class of an image is the name of its directory.
    labels: InputFile | None
    images: Sequence[FileEntry] = ()
    features: InputFile | None = None
    #: The column of `labels` that identifies patients, whose images are all public or all private.
    patient_column: str = ""
    #: The column of `labels` that fixes which images are public.
    public_column: str = ""
    attribute_columns: AttributeColumns = AttributeColumns()  # noqa: RUF009 - it is frozen

    @property
    def attribute_names(self) -> list[str]:
        """The names of the declared columns of `labels` that hold neither ids nor labels."""
        names = (self.patient_column, self.public_column, *self.attribute_columns.names)
        return list(filter(None, names))
