"""The training that skaffect.nn and skaffect.vision share. Only those two may import it."""
