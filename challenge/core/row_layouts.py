"""Turns the rows of a database cursor into values or model instances."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import BooleanField, DateTimeField, JSONField, Model, UUIDField
from django.db.models.constants import LOOKUP_SEP


class RowLayout:
    """The `columns` of a query on `model`, named as for `values_list`.

    The last `raw_count` columns are annotations, whose values are not converted.
    """

    def __init__(self, model: type[Model], columns: Sequence[str], raw_count: int = 0) -> None:
        self.columns = columns
        self._converters = [
            (index, converter)
            for index, column in enumerate(columns[: len(columns) - raw_count])
            if (converter := _get_converter(_get_field(model, column)))
        ]

    def convert_row(self, row: Sequence[Any]) -> list[Any]:
        """Return the driver's `row` with the Python types that the ORM would give its values."""
        values = list(row)
        for index, converter in self._converters:
            if values[index] is not None:
                values[index] = converter(values[index])
        return values

    def build_result(self, values: Sequence[Any]) -> Any:
        """Return `values` as a tuple, or the only value."""
        return values[0] if len(values) == 1 else tuple(values)


class InstanceLayout(RowLayout):
    """The fields of `model` and its `related` models, less `deferred`, then `annotations`."""

    def __init__(
        self,
        model: type[Model],
        related: Sequence[str],
        deferred: Sequence[str],
        annotations: Sequence[str],
    ) -> None:
        columns: list[str] = []
        #: For each instance in a row: its lookup path, model, attribute names and columns.
        self._parts: list[tuple[str, type[Model], list[str], slice]] = []
        for path in ("", *related):
            part_model = _get_field(model, path).related_model if path else model
            prefix = path and path + LOOKUP_SEP
            names = [
                field.attname
                for field in part_model._meta.concrete_fields
                if prefix + field.name not in deferred
            ]
            column_slice = slice(len(columns), len(columns) + len(names))
            self._parts.append((path, part_model, names, column_slice))
            columns += [prefix + name for name in names]
        self._annotations = annotations
        super().__init__(model, [*columns, *annotations], raw_count=len(annotations))

    def build_result(self, values: Sequence[Any]) -> Model:
        """Return the instance for `values`, with its related instances attached."""
        instances = {}
        for path, model, names, column_slice in self._parts:
            instance = instances[path] = model.from_db(
                DEFAULT_DB_ALIAS, names, values[column_slice]
            )
            parent_path, _, relation = path.rpartition(LOOKUP_SEP)
            if path and instance.pk is not None:  # a null foreign key joins a row of NULLs
                setattr(instances[parent_path], relation, instance)
        for name, value in zip(self._annotations, values[column_slice.stop :], strict=True):
            setattr(instances[""], name, value)
        return instances[""]


def _get_field(model: Any, path: str) -> Any:
    for name in path.split(LOOKUP_SEP):
        field = model._meta.pk if name == "pk" else model._meta.get_field(name)
        model = field.related_model
    return field


def _get_converter(field: Any) -> Callable[[Any], Any] | None:
    """Return the conversion of `field`'s non-null values, if SQLite or psycopg needs one."""
    match field.target_field if field.is_relation else field:
        case JSONField():
            return lambda value: field.from_db_value(value, None, connection)
        case DateTimeField():
            return _make_aware
        case BooleanField() | UUIDField() as typed_field:
            return typed_field.to_python
    return None


def _make_aware(value: datetime) -> datetime:
    return value if value.tzinfo else value.replace(tzinfo=UTC)
