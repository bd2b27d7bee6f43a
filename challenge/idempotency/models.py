"""The table of recent POST requests and their responses."""

from django.db import models


class RequestRecord(models.Model):
    """A POST request that is in progress or has succeeded. `RequestIdentity` has the digests."""

    key = models.CharField(max_length=64, primary_key=True)
    fingerprint = models.CharField(max_length=64)
    scope = models.CharField(max_length=64, db_index=True)
    #: Null while the request is in progress.
    encrypted_response = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
