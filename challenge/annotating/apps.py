from django.apps import AppConfig


class AnnotatingConfig(AppConfig):
    name = "irmaboard.challenge.annotating"
    label = "annotating"
    verbose_name = "Stored models and annotation of new images"
