"""Everything up to launch: protocol, roles, case list and schedule."""
