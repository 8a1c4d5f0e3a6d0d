import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Patient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pseudonym", models.CharField(max_length=32, unique=True)),
                ("record_key", models.CharField(db_index=True, max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("site", models.CharField(blank=True, max_length=100)),
                ("birads_cut", models.CharField(blank=True, max_length=2)),
                ("birads_choices", models.JSONField(default=dict)),
                (
                    "members",
                    models.ManyToManyField(related_name="datasets", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Exam",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pseudonym", models.CharField(max_length=32)),
                ("age", models.PositiveSmallIntegerField(null=True)),
                ("date", models.DateField(null=True)),
                ("attributes", models.JSONField(default=dict)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="exams",
                        to="library.dataset",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="exams",
                        to="library.patient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Breast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("side", models.CharField(choices=[("R", "Right"), ("L", "Left")], max_length=1)),
                ("malignant", models.BooleanField(null=True)),
                (
                    "truth_source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pathology", "Pathology"),
                            ("follow_up", "Follow-up"),
                            ("sheet", "Label sheet"),
                            ("review", "Review"),
                            ("birads", "BI-RADS"),
                            ("no_biopsy", "No biopsy"),
                        ],
                        max_length=10,
                    ),
                ),
                ("birads", models.CharField(blank=True, max_length=2)),
                ("density", models.CharField(blank=True, max_length=1)),
                ("attributes", models.JSONField(default=dict)),
                ("is_corrected", models.BooleanField(default=False)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="breasts",
                        to="library.exam",
                    ),
                ),
            ],
            options={
                "ordering": ["exam_id", "-side"],
            },
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("view", models.CharField(blank=True, max_length=8)),
                ("folder", models.UUIDField(default=uuid.uuid4)),
                ("checksums", models.JSONField(default=list)),
                ("pixel_hash", models.CharField(db_index=True, max_length=64)),
                ("rows", models.PositiveIntegerField()),
                ("columns", models.PositiveIntegerField()),
                ("spacing_mm", models.FloatField(null=True)),
                ("breast_box", models.JSONField()),
                ("greyscale", models.JSONField()),
                ("turn", models.JSONField()),
                ("manufacturer", models.CharField(blank=True, max_length=64)),
                ("tags", models.JSONField(default=list)),
                ("aliases", models.JSONField(default=list)),
                ("acquired_seconds", models.PositiveIntegerField(default=0)),
                ("is_capture", models.BooleanField(default=False)),
                ("is_held", models.BooleanField(default=False)),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("is_superseded", models.BooleanField(default=False)),
                (
                    "breast",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="images",
                        to="library.breast",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="images",
                        to="library.dataset",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Lesion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=20)),
                ("malignant", models.BooleanField(null=True)),
                ("birads", models.CharField(blank=True, max_length=2)),
                ("box", models.JSONField()),
                ("contour", models.JSONField(default=list)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lesions",
                        to="library.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="library.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="breast",
            constraint=models.UniqueConstraint(fields=("exam", "side"), name="breast_once"),
        ),
        migrations.AddConstraint(
            model_name="breast",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("malignant", None),
                    models.Q(("truth_source", ""), _negated=True),
                    _connector="OR",
                ),
                name="truth_has_a_source",
            ),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_superseded", False)),
                fields=("pixel_hash", "dataset"),
                name="image_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="exam",
            constraint=models.UniqueConstraint(fields=("dataset", "pseudonym"), name="exam_once"),
        ),
    ]
