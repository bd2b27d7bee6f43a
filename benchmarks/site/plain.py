"""The reference application: a one-line JSON view, without middleware or a database."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], SECRET_KEY="unused")
urlpatterns = [path("", lambda request: JsonResponse({"ok": True}))]
application = get_wsgi_application()
