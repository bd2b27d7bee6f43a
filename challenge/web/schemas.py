"""API schemas that several apps share."""

from ninja import Schema
from pydantic import ConfigDict


class ActionResponse(Schema):
    """The confirmation message of an operation that returns no other data."""

    model_config = ConfigDict(title="Done")

    detail: str
