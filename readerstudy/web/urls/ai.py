from django.urls import path

from readerstudy.web.views import training

urlpatterns = [
    path("models/", training.model_list, name="models"),
    path("models/train/", training.train, name="train"),
    path("models/<int:model_id>/", training.model, name="model"),
]
