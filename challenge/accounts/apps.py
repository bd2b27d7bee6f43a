from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "irmaboard.challenge.accounts"
    label = "accounts"
    verbose_name = "Users, API tokens and sign-in"
