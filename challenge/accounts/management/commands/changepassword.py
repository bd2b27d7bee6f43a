"""Extends Django's `changepassword`, which bypasses the account adapter, to revoke API tokens."""

import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.tokens import revoke_all_tokens


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> str | None:
        user = User.objects.filter(username=options["username"] or getpass.getuser()).first()
        result = super().handle(*args, **options)
        if user and user.has_usable_password():  # `user` holds the previous password
            return f"{result}. API tokens revoked: {revoke_all_tokens(user)}"
        return result
