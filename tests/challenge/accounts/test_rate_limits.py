from datetime import UTC, datetime

import pytest

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.rate_limits import consume_upload_slot
from irmaboard.challenge.core.exceptions import RateLimitError
from tests.helpers.errors import raises_problem


def consume_slot_at(user_client, *, minute=0, second=0):
    consume_upload_slot(user_client.user, now=datetime(2030, 1, 1, 0, minute, second, tzinfo=UTC))


@pytest.fixture(autouse=True)
def exhaust_alices_limit(site, alice):
    site.UPLOADS_PER_MINUTE = 2
    for second in (0, 30):
        consume_slot_at(alice, second=second)


def test_upload_over_the_limit_is_rejected_until_the_next_minute(alice):
    with raises_problem("rate_limit_exceeded", RateLimitError, match="2 times"):
        consume_slot_at(alice, second=59)
    consume_slot_at(alice, minute=1)


def test_limit_is_counted_per_account(bob):
    consume_slot_at(bob, second=59)
    assert dict(User.objects.values_list("username", "upload_count")) == {"alice": 2, "bob": 1}
