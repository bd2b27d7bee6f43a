"""The participant's client. It uses only the HTTP API, so it runs on any operating system."""
