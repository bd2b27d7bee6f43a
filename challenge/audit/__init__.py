"""The audit log of organizers' actions."""
