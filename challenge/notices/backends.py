"""The email backend for a site without a mail server."""

from django.core.mail import EmailMessage
from django.core.mail.backends import console


class ConsoleEmailBackend(console.EmailBackend):
    """Writes each message to standard output."""

    def write_message(self, message: EmailMessage) -> None:
        """Write `message` without MIME encoding, which would wrap a long link."""
        headers = f"To: {', '.join(message.to)}\nSubject: {message.subject}"
        self.stream.write(f"{headers}\n\n{message.body}\n{'-' * 79}\n")
