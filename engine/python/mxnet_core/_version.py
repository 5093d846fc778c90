# Of the wheel and of the command mxstack. It rises with each release of CHANGELOG.md.
__version__ = "0.2.0"
