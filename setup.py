"""Installs the four top-level folders as the subpackages of `modpla`."""

from setuptools import find_packages, setup

FOLDERS = ["chip", "layout", "sim", "tools"]
found = find_packages(include=[*FOLDERS, *(f"{folder}.*" for folder in FOLDERS)])
setup(
    packages=[f"modpla.{package}" for package in found],
    package_dir={f"modpla.{folder}": folder for folder in FOLDERS},
)
