"""From plugins and SPECs to components with their parameters."""
