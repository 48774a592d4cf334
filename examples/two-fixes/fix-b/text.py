def shorten(text: str, width: int) -> str:
    """At most `width` characters of `text`, ending in "..." if some are left out."""
    if len(text) <= width:
        return text
    return (text[: max(width - 3, 0)] + "...")[:width]
