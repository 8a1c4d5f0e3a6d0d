"""Questionnaires and responses. Knows no study."""
