"""All compiled code: arrays in, arrays out. Callers check the arrays; nothing here does."""
