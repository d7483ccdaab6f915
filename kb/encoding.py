"""Which encoding a file's bytes are in."""

# Left open, a guess takes the pound sign of a short English page for a Polish or Russian letter.
ENGLISH = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def encoding_of(content: bytes, among: tuple[str, ...] | None = None) -> str | None:
    """None if the bytes are not text."""
    import chardet

    return chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        include_encodings=among,
    )["encoding"]
