"""Random histories of a release, with faults in them, and a judge of what each of our runs leaves."""
