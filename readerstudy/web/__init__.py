"""Pages and the API. They parse, authorise and call the packages below."""
