"""The base class and field types of forms.

One pydantic model validates a page's form, an API request body and `challenge.toml`.
"""

import json
import re
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
#: The largest integer that every supported database accepts as a primary key.
MAX_ID = 2**31 - 1


class Form(BaseModel):
    """Base class of forms. It rejects unknown fields, infinity and NaN."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    def get_submitted_fields(self) -> dict[str, Any]:
        """Return the values of the fields that the request set, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def use_widget(name: str) -> Any:
    """Return field metadata that selects the widget `name` in `parts/fields.html`."""
    return Field(json_schema_extra={"x-widget": name})


def _clean_multiline_text(value: str) -> str:
    value = value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if _CONTROL_CHARACTERS.search(value):
        raise ValueError("Remove the control characters")
    return value


def clean_single_line(value: str) -> str:
    if _CONTROL_CHARACTERS.search(value.strip()) or len(value.strip().splitlines()) > 1:
        raise ValueError("Enter a single line, without control characters")
    return value.strip()


def _require_non_empty(value: str) -> str:
    if not value:
        raise ValueError("The value cannot be empty")
    return value


def _validate_slug(value: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_-]{0,49}", value):
        raise ValueError("Use up to 50 letters, digits and hyphens, without spaces")
    return value


def validate_url(value: str) -> str:
    if value and not re.fullmatch(r"https?://[^\s/]\S*", value):
        raise ValueError("Enter a URL that starts with https://")
    return value


def _parse_optional_limit(value: object) -> object:
    return None if str(value).strip().lower() in ("", "none") else value


def _split_list(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [item for item in re.split(r"[,;\r\n]", value) if item.strip()]


def _parse_json_text(value: object) -> object:
    try:
        return json.loads(value or "{}") if isinstance(value, str) else value
    except ValueError, RecursionError:
        raise ValueError("Enter a JSON object") from None


def _parse_fraction(value: object) -> float:
    """Parse a decimal number, with a point or a comma, or a percentage."""
    if match := re.fullmatch(r"\s*([0-9]+(?:[.,][0-9]+)?)\s*(%?)\s*", str(value)):
        fraction = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
        if fraction <= 1:
            return fraction
    raise ValueError("Enter a fraction from 0 to 1, or a percentage such as 30%")


def _format_date(value: object) -> object:
    """Convert TOML's native dates and times to ISO 8601 text."""
    return value.isoformat() if isinstance(value, date) else value


SingleLineText = Annotated[str, Field(max_length=200), AfterValidator(clean_single_line)]
NameText = Annotated[str, Field(max_length=100), AfterValidator(clean_single_line)]
MultilineText = Annotated[
    str, Field(max_length=100_000), AfterValidator(_clean_multiline_text), use_widget("text")
]
NonEmpty = AfterValidator(_require_non_empty)
Slug = Annotated[SingleLineText, AfterValidator(_validate_slug)]
UrlText = Annotated[SingleLineText, AfterValidator(validate_url)]
#: A list, or text whose items are separated by commas, semicolons or line breaks.
StringList = Annotated[list[SingleLineText], Field(max_length=1000), BeforeValidator(_split_list)]
#: Lets a page's form send a mapping as JSON text.
JsonText = BeforeValidator(_parse_json_text)
Count = Annotated[int, Field(ge=0, le=1_000_000)]
#: An empty value, or `none`, means unlimited.
OptionalLimit = Annotated[Count | None, BeforeValidator(_parse_optional_limit)]
Fraction = Annotated[float, Field(ge=0, le=1), BeforeValidator(_parse_fraction)]
#: A date and time, left as text because parsing it needs the challenge's time zone.
DateTimeText = Annotated[SingleLineText, BeforeValidator(_format_date)]
#: Marks the field that identifies an action's target. Its page displays the value read-only.
HiddenField = use_widget("subject")
#: Like `HiddenField`, for a database id that means nothing to the user. Its page omits the value.
InternalIdField = use_widget("id")
ObjectId = Annotated[int, Field(ge=0, le=MAX_ID), InternalIdField]
#: A run's id, by which all pages name the run.
RunId = Annotated[int, Field(ge=0, le=MAX_ID), HiddenField]


def get_label(form_class: type[Form], name: str) -> str:
    """Return the label of the field `name`: its `title`, or else its capitalized name."""
    return form_class.model_fields[name].title or name.replace("_", " ").capitalize()
