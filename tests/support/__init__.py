"""What several test files share. The benchmarks import from here too, so this file itself imports nothing."""
