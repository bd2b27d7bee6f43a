"""Template tags and filters. The `builtins` template setting loads them for every template."""
