"""The outcome's models: one file a family, and what they share."""
