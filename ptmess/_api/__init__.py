"""What users call and hold. It only coordinates."""
