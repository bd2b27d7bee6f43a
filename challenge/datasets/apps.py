from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "irmaboard.challenge.datasets"
    label = "datasets"
    verbose_name = "Images, labels, truth and downloads"
