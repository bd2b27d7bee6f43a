from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "irmaboard.challenge.imports"
    label = "imports"
    verbose_name = "Dataset uploads and imports"
