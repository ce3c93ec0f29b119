"""Tables as text, HTML and files. Nothing here knows about datasets."""
