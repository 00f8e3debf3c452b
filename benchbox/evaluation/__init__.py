"""From features to predictions and scores: protocols, tuning, fitting, distances, retrieval and voting."""
