from django.apps import AppConfig


class AnalysesConfig(AppConfig):
    name = "irmaboard.challenge.analyses"
    label = "analyses"
    verbose_name = "Run reports, comparisons and paper packs"
