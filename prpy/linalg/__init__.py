"""The jitted core: arrays in, arrays out."""
