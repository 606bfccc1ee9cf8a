"""The inspector's sections on the selection and its history."""
