import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("library", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200, unique=True)),
                ("path", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="AiModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120, unique=True)),
                ("family", models.CharField(default="vitgemc", max_length=40)),
                ("config", models.JSONField()),
                ("seed", models.PositiveIntegerField()),
                ("folder", models.CharField(blank=True, max_length=100)),
                ("validation_aucs", models.JSONField(default=dict)),
                ("test_performance", models.JSONField(null=True)),
                ("stages", models.JSONField(default=list)),
                ("scale", models.JSONField(null=True)),
                ("is_verified", models.BooleanField(default=True)),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="later_versions",
                        to="ai.aimodel",
                    ),
                ),
                ("datasets", models.ManyToManyField(related_name="models", to="library.dataset")),
                (
                    "fold_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="folds",
                        to="ai.aimodel",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
                ("test_patients", models.ManyToManyField(related_name="+", to="library.patient")),
                (
                    "training_patients",
                    models.ManyToManyField(related_name="+", to="library.patient"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Benchmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "unit",
                    models.CharField(
                        choices=[("breast", "Breast"), ("exam", "Exam")], max_length=10
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("result", models.JSONField(null=True)),
                ("contenders", models.ManyToManyField(related_name="benchmarks", to="ai.aimodel")),
                ("datasets", models.ManyToManyField(related_name="+", to="library.dataset")),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutputImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="library.dataset",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("config", models.JSONField()),
                ("files", models.JSONField(default=dict)),
                ("summary", models.JSONField(default=dict)),
                ("curves", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=list)),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="aimodel",
            name="parts",
            field=models.ManyToManyField(related_name="+", to="ai.part"),
        ),
        migrations.CreateModel(
            name="SeenImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pixel_hash", models.CharField(max_length=64)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seen_images",
                        to="ai.aimodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("input_key", models.CharField(max_length=100)),
                ("score", models.FloatField(null=True)),
                ("positive", models.BooleanField(null=True)),
                ("heatmaps", models.JSONField(default=dict)),
                ("marks", models.JSONField(default=list)),
                ("similar", models.JSONField(default=list)),
                ("expert", models.CharField(blank=True, max_length=100)),
                ("is_of_exam", models.BooleanField(default=False)),
                ("failure", models.TextField(blank=True)),
                ("device", models.CharField(max_length=20)),
                ("precision", models.CharField(default="fp32", max_length=10)),
                (
                    "breast",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predictions",
                        to="library.breast",
                    ),
                ),
                (
                    "fold",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ai.aimodel",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predictions",
                        to="ai.aimodel",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("model", "input_key"), name="prediction_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("failure", ""), ("score__isnull", False)),
                            models.Q(("score", None), models.Q(("failure", ""), _negated=True)),
                            _connector="OR",
                        ),
                        name="prediction_or_failure",
                    ),
                ],
            },
        ),
    ]
