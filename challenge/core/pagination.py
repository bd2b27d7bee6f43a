"""Pagination settings that pages and the API share."""

PAGE_SIZE = 50
