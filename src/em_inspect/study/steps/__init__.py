"""The kinds of step. `plan` imports them, so each imports heavy libraries only when it runs."""
