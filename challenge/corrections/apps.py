from django.apps import AppConfig


class CorrectionsConfig(AppConfig):
    name = "irmaboard.challenge.corrections"
    label = "corrections"
    verbose_name = "Truth corrections"
