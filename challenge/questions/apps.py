from django.apps import AppConfig


class QuestionsConfig(AppConfig):
    name = "irmaboard.challenge.questions"
    label = "questions"
    verbose_name = "Questions"
