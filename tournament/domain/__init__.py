"""The types that the layers share. Records store them, so they only gain fields."""
