from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "irmaboard.challenge.jobs"
    label = "jobs"
    verbose_name = "Job queue, leases and site status"
