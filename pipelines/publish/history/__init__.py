"""Recording what a generation changes: values, and files."""
