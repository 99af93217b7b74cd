"""How days get into the history: claimed, staged, checked and published."""
