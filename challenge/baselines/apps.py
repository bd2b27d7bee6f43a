from django.apps import AppConfig


class BaselinesConfig(AppConfig):
    name = "irmaboard.challenge.baselines"
    label = "baselines"
    verbose_name = "Baseline requests"
