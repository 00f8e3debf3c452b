"""Finding plugins, and turning SPECs into components with values for their parameters."""
