from django.apps import AppConfig


class IdempotencyConfig(AppConfig):
    name = "irmaboard.challenge.idempotency"
    label = "idempotency"
    verbose_name = "Deduplication of repeated requests"
