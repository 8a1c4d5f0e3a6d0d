import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ai", "0001_initial"),
        ("jobs", "0001_initial"),
        ("library", "0001_initial"),
        ("surveys", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Readers see this name.", max_length=100, unique=True
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open for reading"),
                            ("locked", "Locked"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("protocol_json", models.JSONField()),
                ("screening", models.JSONField(default=list)),
                ("is_simulated", models.BooleanField(default=False)),
                ("launched_at", models.DateTimeField(null=True)),
                ("launch_fingerprint", models.CharField(blank=True, max_length=64)),
                ("locked_at", models.DateTimeField(null=True)),
                ("answers_fingerprint", models.CharField(blank=True, max_length=64)),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="ai.aimodel",
                    ),
                ),
                (
                    "prediction_job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("coordinator", "Coordinator"),
                            ("reader", "Reader"),
                            ("evaluator", "Evaluator"),
                            ("researcher", "Researcher"),
                        ],
                        max_length=12,
                    ),
                ),
                ("site", models.CharField(blank=True, max_length=100)),
                ("pseudonym", models.CharField(blank=True, max_length=10)),
                ("consented_at", models.DateTimeField(null=True)),
                ("experience", models.JSONField(default=dict)),
                ("reminded_at", models.DateTimeField(null=True)),
                ("is_withdrawn", models.BooleanField(default=False)),
                (
                    "replaces",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.membership",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("main", "Main"),
                            ("reserve", "Reserve"),
                            ("practice", "Practice"),
                        ],
                        default="main",
                        max_length=10,
                    ),
                ),
                (
                    "side",
                    models.CharField(
                        blank=True, choices=[("R", "Right"), ("L", "Left")], max_length=1
                    ),
                ),
                ("stratum", models.PositiveSmallIntegerField()),
                ("attributes", models.JSONField()),
                ("drawn_truth", models.JSONField()),
                ("corrected_truth", models.JSONField(null=True)),
                ("is_excluded", models.BooleanField(default=False)),
                ("similar", models.JSONField(default=list)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="library.exam",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="library.patient",
                    ),
                ),
                ("predictions", models.ManyToManyField(related_name="+", to="ai.prediction")),
                (
                    "stand_in",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.case",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="CaseImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.PositiveSmallIntegerField()),
                ("days_earlier", models.PositiveIntegerField(default=0)),
                ("tags", models.JSONField(default=list)),
                ("spacing_mm", models.FloatField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="views",
                        to="studies.case",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="library.image",
                    ),
                ),
            ],
            options={
                "ordering": ["case_id", "place"],
                "constraints": [
                    models.UniqueConstraint(fields=("case", "place"), name="place_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "arm",
                    models.CharField(
                        choices=[("unassisted", "unassisted"), ("assisted", "assisted")],
                        max_length=12,
                    ),
                ),
                ("session", models.PositiveSmallIntegerField()),
                ("position", models.PositiveIntegerField()),
                (
                    "status",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Open"),
                            (1, "Reopened"),
                            (2, "Waiting"),
                            (3, "Answered"),
                            (4, "Cancelled"),
                        ],
                        default=2,
                    ),
                ),
                ("is_added", models.BooleanField(default=False)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="studies.case",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="studies.membership",
                    ),
                ),
            ],
            options={
                "ordering": ["reader_id", "session", "position"],
                "indexes": [
                    models.Index(
                        fields=["reader", "status", "session", "position"],
                        name="studies_ass_reader__3218e6_idx",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("reader", "position"), name="position_once"),
                    models.UniqueConstraint(
                        fields=("reader", "case", "arm"), name="case_once_per_arm"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ScheduledSurvey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "occasion",
                    models.CharField(
                        choices=[
                            ("evaluators", "Evaluators"),
                            ("session", "Session"),
                            ("arm", "Arm"),
                            ("end", "End"),
                        ],
                        max_length=10,
                    ),
                ),
                ("after", models.CharField(blank=True, max_length=12)),
                (
                    "survey",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="schedule",
                        to="surveys.survey",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scheduled_surveys",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("study", "occasion", "after"), name="occasion_once"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user", "role"), name="role_once"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                condition=models.Q(("pseudonym", ""), _negated=True),
                fields=("study", "pseudonym"),
                name="pseudonym_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="case_number_once"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                fields=("study", "patient"), name="one_case_per_patient"
            ),
        ),
    ]
