"""The alphabet, CTC, lexicons and score fusion."""
