"""From features to predictions: protocols, tuning, fitting, neighbours and voting."""
