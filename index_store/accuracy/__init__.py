"""How right each method is: on the vault's own values, and by spot checks."""
