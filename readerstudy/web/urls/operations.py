from django.urls import path

from readerstudy.web.views import operations

urlpatterns = [
    path("health/", operations.health, name="health"),
    path("status/", operations.status, name="status"),
]
