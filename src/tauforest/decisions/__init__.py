"""Who benefits, by how much, and whom to treat."""
