from django.apps import AppConfig


class ContentConfig(AppConfig):
    name = "irmaboard.challenge.content"
    label = "content"
    verbose_name = "Extra files and page images"
