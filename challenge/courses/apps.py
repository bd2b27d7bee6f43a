from django.apps import AppConfig


class CoursesConfig(AppConfig):
    name = "irmaboard.challenge.courses"
    label = "courses"
    verbose_name = "Class lists and grade sheets"
