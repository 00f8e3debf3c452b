"""From flags to results: plans, runs, suites and verification."""
