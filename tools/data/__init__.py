"""Users' raw data, and how it becomes input bits."""
