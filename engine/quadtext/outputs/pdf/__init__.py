"""Searchable PDF: the original pages, with invisible text where the words are."""
