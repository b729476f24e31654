"""What users give to the methods of a fit, read as the model was trained to see it."""
