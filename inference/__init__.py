"""Models: arrays in, typed predictions out. Needs neither Django nor DICOM."""
