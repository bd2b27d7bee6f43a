from django.apps import AppConfig


class TeamsConfig(AppConfig):
    name = "irmaboard.challenge.teams"
    label = "teams"
    verbose_name = "Teams, memberships and invitations"
