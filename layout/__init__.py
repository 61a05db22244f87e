"""From a circuit to polygons, and from polygons back to transistors."""
