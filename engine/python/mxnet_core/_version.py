# The version of the wheel and of the mxstack command. It rises with each release in CHANGELOG.md.
__version__ = "0.2.0"
