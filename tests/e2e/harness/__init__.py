"""The stage for the end-to-end tests and the demo: a real control plane, charts and servers."""
