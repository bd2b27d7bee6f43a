"""The template tag that provides the overview's class distribution."""

from django import template

from irmaboard.challenge.datasets.class_summaries import ClassSummary, load_class_summaries
from irmaboard.challenge.tasks.models import Challenge

register = template.Library()


@register.simple_tag(name="get_class_summaries")
def get_class_summaries(challenge: Challenge) -> list[ClassSummary]:
    return load_class_summaries(challenge.dataset_id) if challenge.dataset_id else []
