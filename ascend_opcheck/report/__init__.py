"""Results to terminal text, JSON, JUnit XML and HTML."""
