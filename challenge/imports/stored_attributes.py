"""Row attributes that an import keeps, because no uploaded table replaces them."""

from dataclasses import replace

from irmaboard.challenge.datasets.models import ImageSet
from irmaboard.evaluation.problems import InputError, join_words, quote_id
from irmaboard.evaluation.readers.datasets.split import DatasetSplit
from irmaboard.evaluation.row_attributes import RowAttributes

_OPTION_LABELS = {
    "cases": "Case column",
    "weights": "Weight column",
    "metadata": "Metadata columns",
    "subgroups": "Subgroup columns",
}


def restore_attributes(
    dataset_split: DatasetSplit, base: ImageSet, *, has_uploaded_table: bool
) -> DatasetSplit:
    """Return `dataset_split` with each kind of attribute that it lacks and `base` has.

    Raises InputError if it has an image that `base` has not, since its value would be unknown.
    """
    uploaded = dataset_split.attributes.to_json()
    stored = {kind: value for kind, value in base.attributes.items() if kind not in uploaded}
    if not stored:
        return dataset_split
    kinds, options = join_words(list(stored)), join_words([_OPTION_LABELS[kind] for kind in stored])
    row_by_id = {image_id: row for row, image_id in enumerate(base.source_names)}
    if new_id := next((name for name in dataset_split.ids if name not in row_by_id), None):
        raise InputError.from_message(
            f"the set has {kinds}, but none for the new image {quote_id(new_id)}. Upload a table "
            f"that has them, and fill in {options}.",
            dataset_split.name,
            code="attributes_missing",
        )
    rows = [row_by_id[image_id] for image_id in dataset_split.ids]
    restored = RowAttributes.from_json(stored).select_rows(rows).to_json()
    notes = list(dataset_split.notes)
    if has_uploaded_table:
        notes.append(
            f"The images of {dataset_split.name} keep their earlier {kinds}. To read them from "
            f"that file, fill in {options}."
        )
    return replace(
        dataset_split, attributes=RowAttributes.from_json(restored | uploaded), notes=notes
    )
