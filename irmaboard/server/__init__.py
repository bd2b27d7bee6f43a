"""The processes that run a site, and its backups. They need Linux, macOS or WSL."""
