"""Label schemes: the valid labels of a task, their paths, descriptions and stored form."""
