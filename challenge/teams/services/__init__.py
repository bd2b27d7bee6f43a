"""Operations that modify teams, invitations and notices."""
