"""Add the profiles, the project template and the recipe index to the Conan home."""

import argparse
import sys

from mxstack.home_setup import INDEX, set_up


def arguments(parser: argparse.ArgumentParser) -> None:
    del parser


def run(args: argparse.Namespace) -> None:
    del args
    print(f"{set_up(sys.stdout).home} has the profiles, and the recipes as the remote {INDEX}.")
