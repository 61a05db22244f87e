"""From a circuit to SKY130 polygons, and from polygons back to transistors."""
