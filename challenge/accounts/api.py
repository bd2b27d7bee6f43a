"""API endpoints for the authenticated account and its tokens."""

from datetime import datetime

from ninja import Body, Router, Schema, Status
from pydantic import ConfigDict

from irmaboard.challenge.accounts.forms import AccountDeletionForm
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.tokens import create_token, revoke_token
from irmaboard.challenge.web.authentication import TokenRequest
from irmaboard.challenge.workflows.account_deletion import delete_account

router = Router(tags=["Account"])


class TokenSummary(Schema):
    model_config = ConfigDict(title="ListedToken")

    id: int
    ending: str
    created_at: datetime


class Account(Schema):
    username: str
    email: str
    is_organizer: bool
    tokens: list[TokenSummary]


class NewToken(Schema):
    token: str


@router.get(
    "/account",
    operation_id="challenge_accounts_api_account",
    summary="Account",
    description="Your account and its API tokens.",
    response=Account,
)
def get_account(request: TokenRequest) -> User:
    return request.auth


@router.post(
    "/account/tokens",
    operation_id="challenge_accounts_api_make_token",
    summary="Make Token",
    description="Create an API token. Only this response contains it.",
    response={201: NewToken},
)
def create_api_token(request: TokenRequest) -> Status[NewToken]:
    return Status(201, NewToken(token=create_token(request.auth)))


@router.delete(
    "/account/tokens/{int:token_id}",
    operation_id="challenge_accounts_api_revoke",
    summary="Revoke",
    description="Revoke one of your API tokens.",
    response={204: None},
)
def revoke_api_token(request: TokenRequest, token_id: int) -> Status[None]:
    revoke_token(request.auth, token_id)
    return Status(204, None)


@router.post(
    "/account/delete",
    operation_id="challenge_accounts_api_delete",
    summary="Delete",
    description="Your runs stay on the leaderboards, without your name.",
    response={204: None},
)
def delete_current_account(request: TokenRequest, form: Body[AccountDeletionForm]) -> Status[None]:
    delete_account(request.auth, confirmed_username=form.username)
    return Status(204, None)
