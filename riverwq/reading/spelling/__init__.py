"""What one cell or one label means: a number, a date, a unit, a name or a mark."""
