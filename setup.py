"""Installs this folder as the package `modpla`. Everything else is in pyproject.toml."""

from setuptools import find_packages, setup

subpackages = find_packages(include=["chip*", "layout*", "sim*", "tools*"])
setup(
    package_dir={"modpla": "."},
    packages=["modpla", *(f"modpla.{name}" for name in subpackages)],
    package_data={
        "modpla": ["__init__.pyi", "py.typed", "examples/*"],
        "": ["*.json", "*.tcl", "templates/*"],
    },
    include_package_data=False,
)
