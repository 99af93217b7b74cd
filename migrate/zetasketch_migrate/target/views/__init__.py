"""What users query: the view of the history and the events, and its roll-ups."""
