"""Forms of the imports app."""

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import Form, ObjectId, SingleLineText, StringList

#: The options that define the schemes. They cannot change once the training set is fixed.
SCHEME_OPTIONS = ("label_columns", "one_hot", "multilabel", "classes", "clutter", "test_only")
#: The options that name the columns of `RowAttributes`, in the order of `AttributeColumns`.
ATTRIBUTE_OPTIONS = ("case_column", "weight_column", "metadata_columns", "subgroup_columns")


class ImportOptions(Form):
    label_columns: StringList = Field(
        [],
        description="Each is a scheme. With One-hot, or Multi-label columns of 1 and 0, each is "
        "a class. Needed if there are several columns beside the ids.",
    )
    one_hot: bool = Field(
        False,
        title="One-hot",
        description="The label columns are the classes of one scheme, and hold 1 or 0.",
    )
    multilabel: bool = Field(
        False,
        title="Multi-label",
        description="An image has any number of classes: a list such as a;b in a cell, or a "
        "column of 1 and 0 per class.",
    )
    test_only: bool = Field(
        False,
        title="No training set",
        description="The challenge has test sets only. The first one's labels give the classes.",
    )
    classes: StringList = Field(
        [],
        title="Classes in order",
        description="For a single scheme whose order matters, as in none, mild, severe.",
    )
    patient_column: SingleLineText = Field(
        "",
        description="A patient's test images are all public or all private, and statistics "
        "resample patients.",
    )
    clutter: SingleLineText = Field(
        "", title="Clutter marker", description="The label of an image that has no class, if any."
    )
    case_column: SingleLineText = Field(
        "", description="The images of a case are scored as one. A run has a line per case."
    )
    weight_column: SingleLineText = Field(
        "", description="A secret weight per image. An image of weight 0 is not scored."
    )
    metadata_columns: StringList = Field([], description="Participants get these with the ids.")
    subgroup_columns: StringList = Field(
        [], description="Results are also reported for each value of these, such as sex or site."
    )


class UploadIdForm(Form):
    model_config = ConfigDict(title="WhichUpload")

    upload: ObjectId
