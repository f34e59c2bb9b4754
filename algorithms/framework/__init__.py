"""What all algorithms share: the base class, parameters, layer conversion, outputs and styles."""
