"""What scripts/ runs on the tests' stage."""
