"""The output of AI that we cannot run, from a sheet, JSON or DICOM CAD reports."""
