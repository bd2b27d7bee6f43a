import pytest

from irmaboard.challenge.accounts.services import add_user
from tests.helpers.site import UserClient


@pytest.fixture
def operator(site):
    return UserClient(add_user("operator", operator=True))
