from django.apps import AppConfig


class ArchivesConfig(AppConfig):
    name = "irmaboard.challenge.archives"
    label = "archives"
    verbose_name = "Archives"
