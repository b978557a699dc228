"""A team's settings: what they hold, and how they are found and checked."""
