"""Teams, their members, and admission to a challenge."""
