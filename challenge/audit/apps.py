from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "irmaboard.challenge.audit"
    label = "audit"
    verbose_name = "Audit log"
