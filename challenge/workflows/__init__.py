"""Operations that span several apps."""
