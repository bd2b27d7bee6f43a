from tests.compatibility.released_site import (  # noqa: F401
    migrated_site,
    released_site,
    restored_site,
)
