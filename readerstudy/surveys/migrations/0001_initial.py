import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import readerstudy.surveys.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Survey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(default="Survey", max_length=150)),
                ("introduction", models.TextField(blank=True)),
                ("questionnaire_name", models.CharField(default="ueq", max_length=40)),
                ("language", models.CharField(default="en", max_length=10)),
                ("extras", models.JSONField(default=list)),
                ("is_anonymous", models.BooleanField(default=False)),
                ("is_simulated", models.BooleanField(default=False)),
                ("takes_guests", models.BooleanField(default=True)),
                ("is_closed", models.BooleanField(default=False)),
                ("benchmark", models.CharField(blank=True, max_length=40)),
                ("exclusion_reason", models.CharField(blank=True, max_length=300)),
                ("anonymous_comments", models.JSONField(default=list)),
                ("imported_files", models.JSONField(default=list)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=readerstudy.surveys.models.new_token, max_length=22, unique=True
                    ),
                ),
                ("is_used", models.BooleanField(default=False)),
                ("draft", models.JSONField(default=dict)),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tickets",
                        to="surveys.survey",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("answers", models.JSONField()),
                ("importance", models.JSONField(default=dict)),
                ("background", models.JSONField(default=dict)),
                ("comment", models.TextField(blank=True)),
                ("language", models.CharField(blank=True, max_length=10)),
                ("person", models.TextField(blank=True)),
                ("is_imported", models.BooleanField(default=False)),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="responses",
                        to="surveys.survey",
                    ),
                ),
                (
                    "ticket",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="response",
                        to="surveys.ticket",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="ticket",
            constraint=models.UniqueConstraint(fields=("survey", "user"), name="ticket_once"),
        ),
    ]
