"""From what a source holds, and what a plan pins, to the layout of its table."""
