from django.apps import AppConfig


class NoticesConfig(AppConfig):
    name = "irmaboard.challenge.notices"
    label = "notices"
    verbose_name = "Announcements and email"
