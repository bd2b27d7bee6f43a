from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "irmaboard.challenge.tasks"
    label = "tasks"
    verbose_name = "Challenges, phases and pages"
