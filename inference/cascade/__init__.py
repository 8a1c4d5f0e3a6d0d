"""The lesion cascade: find lesions, outline the masses, and classify each."""
