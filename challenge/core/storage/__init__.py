"""Immutable file storage, on the local file system or in an S3-compatible bucket."""
