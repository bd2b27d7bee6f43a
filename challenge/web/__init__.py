"""The HTTP layer that the apps share: authentication, page context, middleware and actions."""
