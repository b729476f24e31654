"""A module per family of quantities, with R's side in the file of the same name in ../reference."""
