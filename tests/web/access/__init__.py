"""Who may reach each address. A module per subject holds:

- `ALLOWED`: route names, apart by spaces, and the roles that they admit;
- `arguments(study, people)`: a value for each parameter of those routes.
"""

COORDINATORS = {"coordinator", "other coordinator", "administrator"}
SIGNED_IN = COORDINATORS | {"reader", "other reader", "evaluator", "researcher", "outsider"}
