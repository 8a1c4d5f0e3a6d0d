"""The REST API for coordinators and researchers. It calls the same functions as the pages."""
