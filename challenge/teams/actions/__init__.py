"""Actions on teams: `admission` for organizers, `membership` for participants."""
