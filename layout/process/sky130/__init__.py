"""SkyWater SKY130."""
