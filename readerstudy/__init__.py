"""Multi-reader studies of mammography AI."""
