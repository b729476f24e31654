"""What a fit says about itself and its predictions."""
