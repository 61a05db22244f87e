"""The processes that modpla knows."""

from modpla.layout.process.sky130 import SKY130

PROCESSES = {process.name: process for process in (SKY130,)}
DEFAULT_PROCESS = SKY130
