"""Stored files in an S3-compatible bucket."""

from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            # A type guessed from “.gz” would let some servers unpack a level on its way back.
            "object_parameters": {"ContentType": "application/octet-stream"},
            "max_memory_size": 32 * 2**20,
            "transfer_config": TransferConfig(use_threads=False),
            "client_config": Config(
                connect_timeout=3,
                retries={"mode": "standard", "max_attempts": 2},
                # Many compatible servers refuse Amazon's newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        }
