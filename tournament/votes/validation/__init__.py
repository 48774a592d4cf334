"""Several readers work out what each ballot means."""
