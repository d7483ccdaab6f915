"""From the bytes of a file to a document with sections."""
