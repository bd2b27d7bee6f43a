"""The Celery broker, which carries only wake-up messages to workers."""

import logging
from functools import cache

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

#: Queued messages contain this Celery task name, so it must not change.
WAKE_UP_TASK_NAME = "irmaboard.wake_up"
logger = logging.getLogger(__name__)


def notify_workers(queue: str) -> None:
    """Send a wake-up message for `queue`. Never raises, and times out after about a second.

    A lost message is harmless, because idle workers poll the database.
    """
    try:
        _get_producer_app().send_task(
            WAKE_UP_TASK_NAME, args=[queue], queue=queue, retry=False, ignore_result=True
        )
    except Exception as error:
        logger.warning(
            "Sending a wake-up message failed (%s). Workers will find the job by polling.", error
        )


def is_broker_reachable() -> bool:
    try:
        with _get_producer_app().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True


def create_celery_app() -> Celery:
    """Return a Celery app without the Django fixup, which reconnects to the database per task."""
    app = Celery("irmaboard", fixups=[], set_as_current=False)
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app


@cache
def _get_producer_app() -> Celery:
    app = create_celery_app()
    fail_fast_options = {"max_retries": 0, "socket_timeout": 1}
    app.conf.update(
        CELERY_BROKER_TRANSPORT_OPTIONS=settings.CELERY_BROKER_TRANSPORT_OPTIONS | fail_fast_options
    )
    return app
