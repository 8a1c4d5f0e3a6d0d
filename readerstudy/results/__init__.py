"""From locked reads to statistics and exports."""
